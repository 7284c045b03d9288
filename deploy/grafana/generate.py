"""Writes the dashboards' JSON into dashboards/, or into the folder given."""

import json
import sys
from pathlib import Path
from string import ascii_uppercase

import one_monitor
import overview
import queries
from grafana_foundation_sdk.builders.dashboard import Dashboard
from grafana_foundation_sdk.cog.encoder import JSONEncoder

DASHBOARDS = {"overview": overview.build, "monitor": one_monitor.build, "queries": queries.build}


def to_json(builder: Dashboard) -> str:
    """The SDK sets no ids, which links and table columns need."""
    board = builder.build()
    for number, panel in enumerate(board.panels, start=1):
        panel.id_val = number
        panel.datasource = panel.targets[0].datasource
        for ref_id, target in zip(ascii_uppercase, panel.targets, strict=False):
            target.ref_id = ref_id
    plain = json.loads(JSONEncoder().encode(board), object_hook=_without_menu_placement)
    return json.dumps(plain, sort_keys=True, indent=2) + "\n"


def _without_menu_placement(node: dict[str, object]) -> dict[str, object]:
    """The SDK puts every link in the controls menu, which takes it off the dashboard's top bar."""
    return {k: v for k, v in node.items() if (k, v) != ("placement", "inControlsMenu")}


def main(folder: Path) -> None:
    for name, build in DASHBOARDS.items():
        (folder / f"{name}.json").write_text(to_json(build()))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "dashboards")
