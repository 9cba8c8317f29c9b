"""Data sets, lines and points, and the distance between classes."""

from ivtheory.data._arrays import MAX_DATA_BYTES, Array, read_arrays, read_content
from ivtheory.data._boxes import load_box
from ivtheory.data._datasets import Dataset, load_dataset
from ivtheory.data._download import MNIST_MIRROR, download_mnist
from ivtheory.data._layout import Layout
from ivtheory.data._lines import Samples, load_line, load_point, load_samples, read_line, read_point
from ivtheory.data._separation import Separation, class_separation
from ivtheory.data._separation_classifier import SeparationClassifier
from ivtheory.data._separation_metric import require_p

__all__ = [
    "MAX_DATA_BYTES",
    "MNIST_MIRROR",
    "Array",
    "Dataset",
    "Layout",
    "Samples",
    "Separation",
    "SeparationClassifier",
    "class_separation",
    "download_mnist",
    "load_box",
    "load_dataset",
    "load_line",
    "load_point",
    "load_samples",
    "read_arrays",
    "read_content",
    "read_line",
    "read_point",
    "require_p",
]
