"""`init`: a first config from judgments and a URL."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import JudgmentsArgument, RelevantFromOption


def init(
    judgments: JudgmentsArgument,
    url: Annotated[str, typer.Option("--url", metavar="URL", help="The search service.")],
    kind: Annotated[
        str | None,
        typer.Option(
            "--type",
            metavar="TYPE",
            help="http, opensearch, elasticsearch, meilisearch, solr, vespa or pinecone. "
            "Default: worked out from the URL.",
        ),
    ] = None,
    index: Annotated[
        str | None, typer.Option(metavar="NAME", help="The engine's index or collection.")
    ] = None,
    header: Annotated[
        list[str] | None,
        typer.Option(metavar="'NAME: VALUE'", help="A header. Its value stays out of the config."),
    ] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A URL parameter.")
    ] = None,
    body: Annotated[
        str | None,
        typer.Option(metavar="JSON", help="The request, with {{query}} and {{k}} in it."),
    ] = None,
    queries: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The queries' text, for TREC qrels.")
    ] = None,
    relevant_from: RelevantFromOption = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The config to write.")
    ] = Path("monitor.yaml"),
) -> None:
    """Try a search service, and write a config that it passes today.

    Finds the request and the paths in the reply by matching judged ids. It never overwrites a file.
    """
    import os

    from monitor.cli.init_steps import Service, write_first_config
    from monitor.judgments.source import JudgmentSource
    from monitor.onboarding.target import Vault, read_target

    vault = Vault(os.environ)
    service = Service(
        read_target(url, header or (), param or (), body, vault),
        kind and kind.lower(),
        index,
        vault,
    )
    source = JudgmentSource(path=judgments, queries=queries, relevant_from=relevant_from)
    write_first_config(source, service, output)
