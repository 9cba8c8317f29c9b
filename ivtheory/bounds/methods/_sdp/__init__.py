"""The method `sdp`: floats propose multipliers, and a chain of ellipsoids proves the bound."""

from ivtheory.bounds.methods._sdp._ellipsoid import Layer
from ivtheory.bounds.methods._sdp._multipliers import Ascent, carried
from ivtheory.bounds.methods._sdp._program import sdp

__all__ = ["Ascent", "Layer", "carried", "sdp"]
