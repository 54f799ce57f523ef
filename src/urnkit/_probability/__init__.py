"""Exact probabilities of draws. Every computation in this package is deterministic."""

from urnkit._probability.inclusion import inclusion_probabilities, pick_probabilities
from urnkit._probability.proportional import proportional_probabilities

__all__ = ["inclusion_probabilities", "pick_probabilities", "proportional_probabilities"]
