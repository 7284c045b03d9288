"""Every kind of retriever, by the name of its `type`."""

from typing import Annotated, Any

from pydantic import GetPydanticSchema

from monitor.retrievers.base import RetrieverSettings
from monitor.settings import Kinds

RETRIEVERS = Kinds[RetrieverSettings](
    "monitor.retrievers",
    http="http:HttpRetrieverSettings",
    mcp="mcp:McpSettings",
    opensearch="opensearch:OpenSearchSettings",
    elasticsearch="opensearch:OpenSearchSettings",
    solr="presets:SolrSettings",
    vespa="presets:VespaSettings",
    meilisearch="presets:MeilisearchSettings",
    qdrant="presets:QdrantSettings",
    pinecone="presets:PineconeSettings",
    chroma="presets:ChromaSettings",
    sql="sql:SqlSettings",
    python="python.retriever:PythonSettings",
)
AnyRetriever = Annotated[Any, GetPydanticSchema(RETRIEVERS.schema)]
