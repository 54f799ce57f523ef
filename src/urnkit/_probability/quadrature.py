"""Composite Gauss-Legendre quadrature over time, for the integrals in `inclusion`.

The time axis is divided into panels. If the integrand is bounded by B on a panel's Bernstein
ellipse with rho = 2 (its semi-axes sum to twice the panel's half-length), the error of an n-node
rule is about B / 4**n. The panels, and hence the cost, are thus known before any integration.

A ratio of weights may overflow float64, so times are logarithms between panels. Within a panel,
the unit is the mean arrival time of the first active class. Classes are in decreasing weight order.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from urnkit._core.arrays import FloatArray
from urnkit._probability.poisson_binomial import (
    BLOCK_SIZE,
    TAIL_EXPONENT,
    PoissonBinomial,
    compute_max_deviation,
)

NODE_COUNT = 40
_MAX_LOG_BOUND = NODE_COUNT * math.log(4) - TAIL_EXPONENT
# Points on the upper half of the Bernstein ellipse around [0, 1].
_ELLIPSE = (1 + np.cos(np.linspace(0, np.pi, 9) - 1j * math.log(2)))[:, None] / 2
_MAX_PANEL_LENGTH = 1000.0
_MAX_UNBINNED_CLASS_COUNT = 32

_MIN_LOG_TIME = -800.0  # Even an item with the largest float64 weight arrives later.
_MAX_LOG_EXPOSURE = math.log(60)  # After 60 mean arrival times, a whole class has arrived.
# Arrivals are negligible in a class whose rate is below this fraction of the largest active rate.
_MIN_LOG_RATE_RATIO = math.log(1e-40)


class Panel(NamedTuple):
    active_classes: slice  # All items of earlier classes have arrived, and none of later ones.
    rates: FloatArray  # Those of the active classes, in the panel's unit of time.
    arrived_count: int  # The number of items in those earlier classes.
    start: float
    length: float


class QuadraturePlan:
    """Panels from just before arrival number `first_arrival` to just after `last_arrival`."""

    def __init__(
        self, weights: FloatArray, class_sizes: FloatArray, first_arrival: int, last_arrival: int
    ) -> None:
        self._weights, self._class_sizes, self._last_arrival = weights, class_sizes, last_arrival
        self._log_mean_times = -np.log(weights)
        self._cumulative_sizes = np.add.accumulate(class_sizes)
        self._max_log_time = self._compute_max_log_time()
        self.start_log_time = _MIN_LOG_TIME
        if first_arrival > compute_max_deviation(0):  # Otherwise the predicate is never true.
            self.start_log_time = _bisect(
                lambda log_time: self._compute_distribution(log_time).max_count < first_arrival,
                _MIN_LOG_TIME,
                self._max_log_time,
            )

    def _compute_max_log_time(self) -> float:
        """Return a time by which the last arrival has happened, for any distribution of weights."""
        k = self._last_arrival
        last_class = int(self._cumulative_sizes.searchsorted(k))
        rates = self._weights[last_class:] / self._weights[last_class]
        # Until then, the total rate is at least that of all but the k - 1 heaviest items, so the
        # time is bounded by the tail of a gamma distribution.
        min_rate = self._class_sizes[last_class:] @ rates - (k - 1 - self._count_before(last_class))
        max_exposure = (k + math.sqrt(2 * k * TAIL_EXPONENT) + TAIL_EXPONENT) / min_rate
        return self._log_mean_times.item(last_class) + min(
            math.log(max_exposure), _MAX_LOG_EXPOSURE
        )

    def _count_before(self, class_index: int) -> int:
        return int(self._cumulative_sizes[class_index - 1]) if class_index else 0

    def compute_exposures(self, log_time: float) -> FloatArray:
        return np.exp(np.minimum(log_time - self._log_mean_times, _MAX_LOG_EXPOSURE))

    def _compute_distribution(self, log_time: float) -> PoissonBinomial:
        return PoissonBinomial(self.compute_exposures(log_time)[:, None], self._class_sizes)

    def generate_panels(self) -> Iterator[Panel]:
        log_time = self.start_log_time
        while True:
            # The search omits the last class, so that it stays active despite rounding errors.
            first_active = int(self._log_mean_times[:-1].searchsorted(log_time - _MAX_LOG_EXPOSURE))
            log_unit = self._log_mean_times.item(first_active)
            active_stop = int(self._log_mean_times.searchsorted(log_unit - _MIN_LOG_RATE_RATIO))
            active_classes = slice(first_active, active_stop)
            rates = self._weights[active_classes] / self._weights[first_active]
            start = math.exp(log_time - log_unit)
            remaining_length = math.exp(min(self._max_log_time - log_unit, 700)) - start
            length = _find_max_panel_length(
                rates,
                self._class_sizes[active_classes],
                start,
                min(remaining_length, _MAX_PANEL_LENGTH),
            )
            yield Panel(active_classes, rates, self._count_before(first_active), start, length)
            log_time = log_unit + math.log(start + length)
            if (
                length == remaining_length
                or self._compute_distribution(log_time).min_count >= self._last_arrival
            ):
                return

    def evaluate_nodes(self, panel: Panel) -> Iterator[tuple[PoissonBinomial, FloatArray]]:
        """Yield the active classes' distribution at each batch of nodes, and the node weights."""
        positions, node_weights = _compute_gauss_legendre_rule()
        times = panel.start + panel.length * positions
        class_sizes = self._class_sizes[panel.active_classes]
        batch_size = max(BLOCK_SIZE // len(class_sizes), 1)
        for start in range(0, NODE_COUNT, batch_size):
            batch = slice(start, start + batch_size)
            distribution = PoissonBinomial(panel.rates[:, None] * times[batch], class_sizes)
            yield distribution, panel.length * node_weights[batch]


def _find_max_panel_length(
    rates: FloatArray, class_sizes: FloatArray, start: float, max_length: float
) -> float:
    if len(rates) > _MAX_UNBINNED_CLASS_COUNT:
        # The bound varies slowly with the rates, so rates within 6% of each other share a bin.
        bins = (-16 * np.log(rates)).astype(np.intp)
        bin_sizes = np.bincount(bins, class_sizes)
        (used_bins,) = bin_sizes.nonzero()
        rates = np.bincount(bins, class_sizes * rates)[used_bins] / bin_sizes[used_bins]
        class_sizes = bin_sizes[used_bins]

    def is_bounded(log_fraction: float) -> bool:
        survival = np.exp((-start - max_length * math.exp(log_fraction) * _ELLIPSE) * rates)
        # At a complex time, the product of |survival| + |1 - survival| bounds every probability.
        log_bounds = np.log(np.abs(survival) + np.abs(1 - survival)) @ class_sizes
        return bool(max(log_bounds.tolist()) < _MAX_LOG_BOUND)

    if is_bounded(0.0):
        return max_length
    return max_length * math.exp(_bisect(is_bounded, -47.0, 0.0, iteration_count=10))


def _bisect(
    predicate: Callable[[float], bool],
    true_point: float,
    false_point: float,
    iteration_count: int = 24,
) -> float:
    """Move `true_point` towards `false_point`, only to points where `predicate` is true."""
    for _ in range(iteration_count):
        middle = (true_point + false_point) / 2
        if predicate(middle):
            true_point = middle
        else:
            false_point = middle
    return true_point


@cache
def _compute_gauss_legendre_rule() -> tuple[FloatArray, FloatArray]:
    """Return the positions and the weights of the nodes of the rule on [0, 1]."""
    positions, node_weights = np.polynomial.legendre.leggauss(NODE_COUNT)
    return (positions + 1) / 2, node_weights / 2
