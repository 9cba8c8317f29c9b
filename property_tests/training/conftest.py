import numpy as np
import pytest


@pytest.fixture
def finite_differences():
    """The gradient of a function of no arguments in an array that it reads."""

    def measure(function, array):
        differences = np.zeros_like(array)
        for index in np.ndindex(array.shape):
            middle = array[index]
            for sign in (1, -1):
                array[index] = middle + sign * 1e-6
                differences[index] += sign * function() / 2e-6
            array[index] = middle
        return differences

    return measure
