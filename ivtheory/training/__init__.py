"""Training under a Lipschitz bound, in NumPy, which `ivtheory train` runs."""

from ivtheory.training._catalogue import ARCHITECTURES, settings_for
from ivtheory.training._chain import layers_of
from ivtheory.training._estimates import SDP_RANK, pair_differences
from ivtheory.training._labelled import Labelled
from ivtheory.training._records import read_record, write_record
from ivtheory.training._run import Trained, run_training
from ivtheory.training._settings import Settings
from ivtheory.training._train import Training, Validation, checkpoint_beside, train

__all__ = [
    "ARCHITECTURES",
    "SDP_RANK",
    "Labelled",
    "Settings",
    "Trained",
    "Training",
    "Validation",
    "checkpoint_beside",
    "layers_of",
    "pair_differences",
    "read_record",
    "run_training",
    "settings_for",
    "train",
    "write_record",
]
