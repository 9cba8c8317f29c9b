"""The distances between a data set's classes, and the classifier of Proposition 2.2."""

from ivtheory.separation._classifier import SeparationClassifier
from ivtheory.separation._metric import require_p
from ivtheory.separation._nearest import Separation, class_separation

__all__ = ["Separation", "SeparationClassifier", "class_separation", "require_p"]
