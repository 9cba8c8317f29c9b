"""Draws the tables of claims, and their graph, from the catalogue: ``python -m proofs.index``."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import networkx as nx

from ivtheory.claims import CLAIMS

FOLDER = Path(__file__).parent
_FIRST_TABLE = re.compile(r"^(\|.*\n)+", re.MULTILINE)
_BOX_WIDTH, _BOX_HEIGHT, _COLUMN, _ROW, _MARGIN = 136, 28, 196, 52, 16

Point = tuple[float, float]


def _table(rows: Sequence[Sequence[str]]) -> str:
    head, *body = rows
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *body])


def _escaped(text: str) -> str:
    return re.sub(r"([|_<*])", r"\\\1", text)


def statements() -> str:
    rows = [("Id", "Statement", "Source", "Expected", "Cases", "Proof")]
    for claim in CLAIMS.values():
        link = f"[{Path(claim.written).stem}](../{claim.written})"
        facts = _escaped(claim.statement), claim.source, claim.expected, f"{claim.examples:,}"
        rows.append((f"`{claim.id}`", *facts, link))
    return _table(rows)


def evidence() -> str:
    rows = [("Claim", "Holds", "Written", "SymPy", "Lean", "Lean covers")]
    for claim in CLAIMS.values():
        page = Path(claim.written).relative_to("proofs").as_posix()
        holds = claim.expected == "true"
        cells = (
            f"`{claim.id}`",
            "yes" if holds else "**no**",
            f"[{'proof' if holds else 'witness'}]({page})",
            ", ".join(f"`{name}`" for name in claim.symbolic),
            ", ".join(f"`{name}`" for name in claim.lean),
            _escaped(claim.lean_covers) or ("all of it" if claim.lean else ""),
        )
        rows.append(cells)
    return _table(rows)


def dependency_graph() -> "nx.DiGraph[str]":
    """The true claims, with an edge from each to those whose proofs use it."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    for claim in CLAIMS.values():
        if claim.expected == "true":
            graph.add_node(claim.id)
            graph.add_edges_from((used, claim.id) for used in claim.depends_on)
    return graph


def picture() -> str:
    """The graph as SVG, without implied edges. It is plain text, so a stale copy can be found."""
    graph = nx.transitive_reduction(dependency_graph())
    routes = [_route(graph, start, end) for start, end in sorted(graph.edges)]
    places = _layout(graph, routes)
    width = max(x for x, _ in places.values()) + _BOX_WIDTH + _MARGIN
    height = max(y for _, y in places.values()) + _BOX_HEIGHT + _MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13" text-anchor="middle">',
        '<marker id="tip" markerWidth="8" markerHeight="8" refX="8" refY="4" orient="auto">'
        '<path d="M0 0L8 4L0 8z" fill="#555"/></marker>',
        '<rect width="100%" height="100%" fill="white"/>',
        *(_arrow([places[stop] for stop in route]) for route in routes),
        *(_box(claim, places[claim]) for claim in sorted(graph)),
        "</svg>\n",
    ]
    return "\n".join(lines)


def generated_files() -> dict[Path, str]:
    """What each generated file should hold."""
    return {
        **_with_table(FOLDER / "README.md", evidence()),
        **_with_table(FOLDER.parent / "docs" / "catalogue.md", statements()),
        FOLDER / "dependencies.svg": picture(),
    }


def _with_table(page: Path, table: str) -> dict[Path, str]:
    return {page: _FIRST_TABLE.sub(lambda _: table, page.read_text(encoding="utf-8"), count=1)}


def _route(graph: "nx.DiGraph[str]", start: str, end: str) -> list[str]:
    """An edge with a stop in each column that it crosses, so that it runs behind no box."""
    generations = nx.topological_generations(graph)
    column = {claim: index for index, claims in enumerate(generations) for claim in claims}
    return [start, *(f"{start} {index}" for index in range(column[start] + 1, column[end])), end]


def _layout(graph: "nx.DiGraph[str]", routes: list[list[str]]) -> dict[str, Point]:
    stops: nx.DiGraph[str] = nx.DiGraph()
    stops.add_nodes_from(graph)
    for route in routes:
        nx.add_path(stops, route)
    columns = [sorted(generation) for generation in nx.topological_generations(stops)]
    rows = {stop: row for column in columns for row, stop in enumerate(column)}
    # Moving each stop toward its neighbours' mean row removes most crossings.
    for column in (columns + columns[::-1]) * 4:
        column.sort(
            key=lambda stop: fmean([rows[n] for n in nx.all_neighbors(stops, stop)] or [99])
        )
        rows |= {stop: row for row, stop in enumerate(column)}
    return {
        stop: (_MARGIN + index * _COLUMN, _MARGIN + rows[stop] * _ROW)
        for index, column in enumerate(columns)
        for stop in column
    }


def _arrow(stops: list[Point]) -> str:
    middle = _BOX_HEIGHT // 2
    legs = (f"L{x} {y + middle}h{_BOX_WIDTH}" for x, y in stops[1:-1])
    (x0, y0), (x1, y1) = stops[0], stops[-1]
    path = f"M{x0 + _BOX_WIDTH} {y0 + middle}{''.join(legs)}L{x1} {y1 + middle}"
    return f'<path d="{path}" fill="none" stroke="#555" marker-end="url(#tip)"/>'


def _box(claim: str, place: Point) -> str:
    x, y = place
    fill = "#cfe6f7" if CLAIMS[claim].lean and not CLAIMS[claim].lean_covers else "white"
    return (
        f'<rect x="{x}" y="{y}" width="{_BOX_WIDTH}" height="{_BOX_HEIGHT}" rx="5" fill="{fill}" '
        f'stroke="#333"/><text x="{x + _BOX_WIDTH // 2}" y="{y + 18}">{claim}</text>'
    )


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8")
