"""The finite steps of the proofs, checked by SymPy for all real values of their symbols."""
