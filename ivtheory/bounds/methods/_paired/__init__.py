"""The methods `paired` and `paired-sdp`: one way to pair layers, and two to bound a pair."""

from ivtheory.bounds.methods._paired._enumeration import Enumeration
from ivtheory.bounds.methods._paired._pairing import paired
from ivtheory.bounds.methods._paired._relaxation import Semidefinite

__all__ = ["Enumeration", "Semidefinite", "paired"]
