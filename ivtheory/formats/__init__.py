"""Files to and from networks, lines and data sets."""

from ivtheory.formats._datasets import Dataset, load_dataset
from ivtheory.formats._download import MNIST_MIRROR, download_mnist
from ivtheory.formats._json import network_from_json, network_to_json
from ivtheory.formats._lines import Samples, load_line, load_point, load_samples
from ivtheory.formats._models import load_network, save_network

__all__ = [
    "MNIST_MIRROR",
    "Dataset",
    "Samples",
    "download_mnist",
    "load_dataset",
    "load_line",
    "load_network",
    "load_point",
    "load_samples",
    "network_from_json",
    "network_to_json",
    "save_network",
]
