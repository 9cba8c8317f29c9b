"""Numbers of any size, as a float and a power of two."""

from fractions import Fraction


def binary_parts(value: Fraction) -> tuple[float, int]:
    """The nearest float to value / 2^exponent, whose size is from 1/2 to 2, and that exponent."""
    top, bottom = value.as_integer_ratio()
    exponent = top.bit_length() - bottom.bit_length()
    return (top << max(-exponent, 0)) / (bottom << max(exponent, 0)), exponent
