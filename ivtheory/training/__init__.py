"""Training under a Lipschitz bound, in NumPy, which `ivtheory train` runs."""

from ivtheory.training._estimates import SDP_RANK, Array, pair_differences
from ivtheory.training._labelled import Labelled
from ivtheory.training._records import read_record, write_record
from ivtheory.training._settings import Settings
from ivtheory.training._train import Trained, train

__all__ = [
    "SDP_RANK",
    "Array",
    "Labelled",
    "Settings",
    "Trained",
    "pair_differences",
    "read_record",
    "train",
    "write_record",
]
