"""PostgreSQL queries, which the SDK has no builder for."""

from dataclasses import dataclass
from inspect import cleandoc

import parts

PLUGIN = "grafana-postgresql-datasource"


def text_of(variable: str) -> str:
    """A variable as SQL text. `sqlstring` also puts a backslash before each double quote."""
    return f"""replace(${{{variable}:sqlstring}}, '\\"', '"')"""


@dataclass
class Query:
    """Both the builder and the model that the SDK expects. `shape` is table or time_series."""

    sql: str
    shape: str = "table"
    ref_id: str = "A"
    datasource = parts.data_source(PLUGIN)

    def build(self) -> "Query":
        return self

    def to_json(self) -> dict[str, object]:
        return {
            "datasource": self.datasource,
            "editorMode": "code",
            "format": self.shape,
            "rawQuery": True,
            "rawSql": cleandoc(self.sql),
            "refId": self.ref_id,
        }
