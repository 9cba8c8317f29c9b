"""ONNX models in and out. Importing this loads the onnx package."""

from ivtheory.formats._onnx._read import read_model, read_onnx
from ivtheory.formats._onnx._structure import needed_nodes
from ivtheory.formats._onnx._write import write_onnx

__all__ = ["needed_nodes", "read_model", "read_onnx", "write_onnx"]
