"""The folder in which `maximize` keeps its best cases. Nothing in it is replaced by a worse one."""

from itertools import count
from pathlib import Path
from typing import Any

from ivtheory._support import (
    IVTheoryError,
    PathLike,
    atomic_write,
    make_folder,
    read_document,
    write_document,
)
from ivtheory.claims import Case
from ivtheory.formats import load_network, save_network
from ivtheory.formulas import Expression, Family, parse_expression
from ivtheory.networks import parse_activation
from ivtheory.search._case_json import read_value, write_value
from ivtheory.search._options import difference
from ivtheory.search.annealing._best import Best, reached

LABEL = "search.json"
_VERSION = 1
_SIZES = ("widths", "depths", "shape")


class Record:
    """The file of one size of net. The folder's label says which search all its files are of."""

    def __init__(self, folder: PathLike, expression: Expression, family: Family) -> None:
        self._expression, self._family = expression, family
        self.path = make_folder(folder) / f"{_name(family)}.json"
        options = {key: x for key, x in family.options().items() if key not in _SIZES}
        wanted, label = {"expression": expression.text, **options}, self.path.with_name(LABEL)
        if label.exists():
            _require_same_search(label, wanted)
            return
        # A folder with no label may hold the records of any expression.
        unlabelled = sorted(self.path.parent.glob("width-*-depth-*[0-9].json"))
        if unlabelled and expression.variables != ("net",):
            raise IVTheoryError(f"{folder} holds the nets of another search. Give another --out")
        self.cases()
        for path in unlabelled:
            copies = (path.with_suffix(f".earlier{n or ''}.json") for n in count())
            with atomic_write(next(copy for copy in copies if not copy.exists())) as stream:
                stream.write(path.read_bytes())
        write_document(label, wanted, kind="search", version=_VERSION)

    def cases(self) -> list[Case]:
        """The saved case, if there is one."""
        if not self.path.exists():
            return []
        try:
            if self._expression.variables == ("net",):
                case = {"net": load_network(self.path)}
            else:
                saved = read_document(self.path, kind="case", version=_VERSION).get("case")
                values = saved.items() if isinstance(saved, dict) else ()
                case = {name: read_value(value) for name, value in values}
            self._family.member(case)
        except IVTheoryError as error:
            raise IVTheoryError(
                f"cannot go on from {self.path}: {error}. Move it away, or give another --out"
            ) from error
        return [case]

    def offer(self, new: Best) -> Best:
        """The better of this and the saved one, which another run may just have written."""
        for case in self.cases():
            saved = reached(self._expression, self._family, case)
            if saved is not None and saved.value >= new.value:
                return saved
        if new.case.keys() == {"net"}:
            save_network(new.net, self.path)
        else:
            case = {name: write_value(value) for name, value in new.case.items()}
            write_document(self.path, {"case": case}, kind="case", version=_VERSION)
        return new


def _name(family: Family) -> str:
    if family.chains is None:
        return "best"
    (shape,) = family.chains.shapes
    if len(set(shape)) > 1:
        return f"shape-{'-'.join(map(str, shape))}"
    return f"width-{shape[0]}-depth-{len(shape)}"


def _require_same_search(label: Path, wanted: dict[str, Any]) -> None:
    document = read_document(label, kind="search", version=_VERSION)
    saved = {key: x for key, x in document.items() if key not in ("format", "version")}
    try:
        theirs, ours = _meaning(saved), _meaning(wanted)
    except IVTheoryError as error:
        raise IVTheoryError(f"{label} is damaged: {error}") from error
    if theirs != ours:
        agreed = {key: x for key, x in saved.items() if theirs[key] == ours.get(key)}
        raise IVTheoryError(
            f"{label.parent} holds another search, with {difference(saved, wanted | agreed)}. Give "
            "the same expression and options to go on with it, or another --out"
        )


def _meaning(search: dict[str, Any]) -> dict[str, Any]:
    """It does not depend on how the expression or the activation is spelt."""
    parsed = parse_expression(search.get("expression", ""))
    activation = parse_activation(search.get("activation", "relu"))
    return search | {"expression": (parsed.term, parsed.hypotheses), "activation": activation}
