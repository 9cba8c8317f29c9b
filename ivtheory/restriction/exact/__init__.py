"""The exact engines. `_general` takes any network, and the others are quicker on some."""
