"""The body of `/metrics`."""

from prometheus_client.exposition import choose_encoder

from monitor.exporter.collector import StatusCollector


def render(collector: StatusCollector, accept_header: str) -> tuple[bytes, str]:
    """The body and its content type, in the text format that the scraper prefers."""
    encode, content_type = choose_encoder(accept_header)
    scrape = collector.scrape()
    # The encoder goes last, because OpenMetrics ends with a marker.
    return scrape.monitor_gauges + encode(scrape.health), content_type
