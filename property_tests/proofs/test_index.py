import re

import networkx as nx
import pytest

from ivtheory.claims import CLAIMS
from proofs import index
from proofs.lake import PROJECT
from proofs.symbolic.steps import STEPS

ROOT = index.FOLDER.parent


def test_the_table_and_graph_are_fresh():
    for path, text in index.generated_files().items():
        assert path.read_text(encoding="utf-8") == text, "run python -m proofs.index"
    assert index.evidence() in (index.FOLDER / "README.md").read_text(encoding="utf-8")
    assert index.statements() in (ROOT / "docs" / "catalogue.md").read_text(encoding="utf-8")


def test_every_claim_has_a_written_page():
    assert all((ROOT / claim.written).is_file() for claim in CLAIMS.values())


def test_the_index_names_exactly_the_symbolic_steps():
    assert {name for claim in CLAIMS.values() for name in claim.symbolic} == set(STEPS)


def test_the_index_names_exactly_the_headline_theorems():
    files = (PROJECT / "IVTheory" / "Theorems").glob("*.lean")
    source = "".join(path.read_text(encoding="utf-8") for path in files)
    named = {name for claim in CLAIMS.values() for name in claim.lean}
    assert named == set(re.findall(r"^theorem (\w+)", source, flags=re.MULTILINE))


def test_proofs_are_not_circular_and_use_only_true_claims():
    graph = index.dependency_graph()
    assert nx.is_directed_acyclic_graph(graph)
    assert all(CLAIMS[claim].expected == "true" for claim in graph)


@pytest.mark.parametrize(
    "page",
    [index.FOLDER / "README.md", *sorted((index.FOLDER / "written").glob("*.md"))],
    ids=lambda page: page.name,
)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).is_file()] == []
