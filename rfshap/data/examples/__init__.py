"""Simulated data sets with known answers."""

from rfshap.data.examples.catalogue import EXAMPLES, Example
from rfshap.data.examples.flotation import DEMO_TRUTH, DemoTruth
from rfshap.data.examples.papers import ALDRICH1_COVARIANCE, COAL_CORRELATION, LEACH_CORRELATION

__all__ = [
    "ALDRICH1_COVARIANCE",
    "COAL_CORRELATION",
    "DEMO_TRUTH",
    "EXAMPLES",
    "LEACH_CORRELATION",
    "DemoTruth",
    "Example",
]
