"""A comparison as one page that needs no other file. Its script draws everything from the data, as text nodes."""

import json

from pgmulti.engine.compare.results import Comparison
from pgmulti.report.compare.json_format import cell_json, errors_json, statement_json
from pgmulti.report.page import asset, policy, style_of

_PACKAGE = "pgmulti.report.compare"


def _data(comparison: Comparison, only_differences: bool) -> str:
    """Most cells are like many others, so each is stored once and the rows hold its number."""
    cells: dict[str, int] = {}
    rows = []
    for row in comparison.rows:
        described = (json.dumps(cell_json(cell) | {"blockers": sorted(cell.blockers)}) for cell in row.cells)
        rows.append(statement_json(row) | {"cells": [cells.setdefault(cell, len(cells)) for cell in described]})
    data = {
        "profiles": comparison.profiles,
        "onlyDifferences": only_differences,
        "cells": list(map(json.loads, cells)),
        "rows": rows,
        "errors": errors_json(comparison),
    }
    # Without a "<", no text can close the script element or open a comment in it.
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def render(comparison: Comparison, only_differences: bool) -> str:
    """`only_differences` ticks the page's filter, so that the reader can still see the rest."""
    style, script, data = style_of(_PACKAGE), asset(_PACKAGE, "js"), _data(comparison, only_differences)
    return asset(_PACKAGE, "html").format(policy=policy(style, script), style=style, script=script, data=data)
