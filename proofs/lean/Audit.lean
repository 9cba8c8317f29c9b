import Lean

/-! Prints a line of JSON for each declaration of the libraries: its name, whether it is a theorem,
and the axioms that it rests on. `proofs/audit.py` puts an import of every module before this. -/

open Lean in
run_meta do
  let env ← getEnv
  for imported in env.header.moduleNames, contents in env.header.moduleData do
    unless [`IVCore, `IVTheory].contains imported.getRoot do continue
    for declaration in contents.constants do
      let axioms ← collectAxioms declaration.name
      IO.println <| Json.compress <| Json.mkObj [
        ("name", toJson declaration.name.toString),
        ("is_theorem", toJson (declaration matches .thmInfo _)),
        ("axioms", toJson (axioms.map toString))]
