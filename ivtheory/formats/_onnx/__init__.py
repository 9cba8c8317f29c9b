"""ONNX models in and out. Importing this loads the onnx package.

The graph is run on tensors of unit numbers (`_graph.py`), which records a tape for `_lowering`.
Attributes and their defaults come from `onnx.defs`, and one that nothing reads is refused.

Arithmetic on weights is exact, with these exceptions and choices:

- A square root of a constant, as in BatchNormalization, is rounded once, to the nearest float64.
- An operator on constants that `_folding.py` lacks is computed in the model's own precision, by
  `_reference.py`. So is one on an array that is rounded already, or whose denominators have passed
  512 bits, as in Björck iterations. Windows and resizing always use our own operators.
- Shapes, indices, casts and comparisons of constants are computed in the model's own types.
- Where runtimes and the specification leave room, onnxruntime is followed: Resize chooses nearest
  neighbours in float32 and passes a tensor whose shape does not change, and AveragePool does not
  count the overhang that `ceil_mode` adds past the padding. Where they disagree, the node is
  refused: ConvTranspose with negative padding, and `ceil_mode` under `auto_pad=VALID`.

The tests compare random graphs of every operator with onnxruntime, and corrupt files of each
format. For a longer run:

    IVTHEORY_GRAPHS_PER_OPERATOR=100 IVTHEORY_CORRUPTIONS=5000 pytest property_tests/formats
"""

from ivtheory.formats._onnx._read import read_model, read_onnx
from ivtheory.formats._onnx._structure import needed_nodes
from ivtheory.formats._onnx._write import write_onnx

__all__ = ["needed_nodes", "read_model", "read_onnx", "write_onnx"]
