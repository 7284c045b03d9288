"""Every kind of retriever, by the name of its `type`."""

from collections.abc import Mapping
from typing import Annotated, get_args

from pydantic import Field

from monitor.retrievers.base import RetrieverSettings
from monitor.retrievers.http import HttpRetrieverSettings
from monitor.retrievers.opensearch import OpenSearchSettings
from monitor.retrievers.presets import (
    ChromaSettings,
    MeilisearchSettings,
    PineconeSettings,
    QdrantSettings,
    SolrSettings,
    VespaSettings,
)
from monitor.retrievers.python.retriever import PythonSettings
from monitor.retrievers.sql import SqlSettings

_Kinds = (
    HttpRetrieverSettings
    | OpenSearchSettings
    | SolrSettings
    | VespaSettings
    | MeilisearchSettings
    | QdrantSettings
    | PineconeSettings
    | ChromaSettings
    | SqlSettings
    | PythonSettings
)
AnyRetriever = Annotated[_Kinds, Field(discriminator="type")]
RETRIEVERS: Mapping[str, type[RetrieverSettings]] = {
    name: kind
    for kind in get_args(_Kinds)
    for name in get_args(kind.model_fields["type"].annotation)
}
