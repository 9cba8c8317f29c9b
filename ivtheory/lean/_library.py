"""A Lean file that stands alone: the modules that a theorem needs, and then the theorem."""

import re
from collections.abc import Iterable
from importlib.resources import files

_IMPORT = re.compile(r"(?m)^import IVCore\.(\w+)\n+")
_FILE = """\
/-! # {title}, for Lean 4.33.0 with no library

To check it, run `lean` on this file. It should print only the axioms that the theorem rests on,
which are Lean's own: `propext`, `Classical.choice` and `Quot.sound`.

To audit it, read what is headed "Definitions", and the last section up to `:= by`. The kernel
checks the rest. -/

{library}
{evidence}/-! # The theorem -/

{theorem}"""
_SECTION = """\
namespace IVTheory
set_option maxHeartbeats 0
set_option maxRecDepth 10000
set_option linter.unusedVariables false

{}

end IVTheory
"""


def standalone(title: str, modules: Iterable[str], theorem: str, evidence: str = "") -> str:
    sources: dict[str, str] = {}

    def include(module: str) -> None:
        if module not in sources:
            text = (files(__package__) / "IVCore" / f"{module}.lean").read_text(encoding="utf-8")
            for imported in _IMPORT.findall(text):
                include(imported)
            sources[module] = _IMPORT.sub("", text)

    for module in modules:
        include(module)
    definitions_first = sorted(sources.values(), key=lambda text: "# Definitions" not in text)
    return _FILE.format(
        title=title,
        library="\n".join(definitions_first),
        evidence=evidence and f"/-! # The certificate -/\n\n{_SECTION.format(evidence)}\n",
        theorem=_SECTION.format(theorem),
    )
