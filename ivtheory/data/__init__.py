"""Readers of data sets, lines, points and boxes."""

from ivtheory.data._boxes import load_box
from ivtheory.data._datasets import Dataset, load_dataset
from ivtheory.data._download import MNIST_MIRROR, download_mnist
from ivtheory.data._layout import Layout
from ivtheory.data._lines import Samples, load_line, load_point, load_samples, read_line, read_point

__all__ = [
    "MNIST_MIRROR",
    "Dataset",
    "Layout",
    "Samples",
    "download_mnist",
    "load_box",
    "load_dataset",
    "load_line",
    "load_point",
    "load_samples",
    "read_line",
    "read_point",
]
