"""The addresses of the pages."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from yarl import URL

from monitor.model.alert import short_hash

# A longer id travels as its hash, since servers and proxies limit the length of an address.
_LONGEST_ID = 200


def path_prefix(external_url: str | None) -> str:
    return URL(external_url or "").raw_path.rstrip("/")


@dataclass(frozen=True)
class Links:
    """Links start with the path of `external_url`. Parameters that are None are left out."""

    prefix: str = ""

    def overview(self, **parameters: object) -> str:
        return self._to("/", parameters)

    def monitor(self, name: str, **parameters: object) -> str:
        return self._to(f"/monitors/{quote(name, safe='')}", parameters)

    def run(self, name: str) -> str:
        return f"{self.monitor(name)}/run"

    def incident(self, incident_id: str, **parameters: object) -> str:
        return self._to(f"/incidents/{incident_id}", parameters)

    def query(self, monitor: str, query_id: str, **parameters: object) -> str:
        name = {"id": query_id} if len(query_id) <= _LONGEST_ID else {"key": short_hash(query_id)}
        return self._to("/query", {"monitor": monitor, **name, **parameters})

    def _to(self, path: str, parameters: dict[str, object]) -> str:
        given = {name: value for name, value in parameters.items() if value is not None}
        return f"{self.prefix}{path}{'?' if given else ''}{urlencode(given, safe='@')}"
