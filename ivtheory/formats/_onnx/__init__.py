"""ONNX models in and out. Importing this loads the onnx package."""

from ivtheory.formats._onnx._read import read_onnx
from ivtheory.formats._onnx._write import write_onnx

__all__ = ["read_onnx", "write_onnx"]
