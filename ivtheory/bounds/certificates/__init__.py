"""How far each sample is from another class: certificates from below, attacks from above."""

from ivtheory.bounds.certificates._attack import Attack, attack
from ivtheory.bounds.certificates._certify import Certificates, certify

__all__ = ["Attack", "Certificates", "attack", "certify"]
