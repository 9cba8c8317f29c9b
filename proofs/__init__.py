"""The written, symbolic and Lean proofs, and the scripts that check them."""
