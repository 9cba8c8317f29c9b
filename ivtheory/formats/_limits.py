"""The limits on model files. docs/formats.md lists those that users meet."""

from ivtheory._support import MAX_DATA_BYTES

MAX_FILE_BYTES = MAX_DATA_BYTES
"""For a file, for what it unpacks to, and for all of a model's external data."""
MAX_UNITS = 2**24
"""Entries in one tensor that depends on the input, and so in one node."""
MAX_CONNECTIONS = 2**26
"""Entries that all operators read and write, where those depend on the input."""
MAX_COMPUTED = 2**26
"""Entries in the constants that a model computes, beyond four times those that it stores."""
MAX_NODES = 100_000
MAX_NESTING = 32
"""ONNX functions and branches, or MATLAB structs and cells, inside one another."""
