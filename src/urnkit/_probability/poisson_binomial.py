"""Leave-one-out Poisson binomial distributions, by inverting the characteristic function.

The number of items that have arrived by a given time is a sum of independent binomials, one for
each class of equal weights. Its characteristic function is a product, so leaving out one item is a
division. The count is concentrated around its mean, and a few dozen frequencies of the discrete
Fourier transform recover its distribution there. The cost is therefore proportional to the number
of classes times the number of output columns, regardless of the number of items.

The axes of an array are (class, frequency, time), without those that it does not depend on.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from urnkit._core.arrays import FloatArray

ComplexArray = NDArray[np.complex128]

TAIL_EXPONENT = 30.0  # Truncated terms are below exp(-TAIL_EXPONENT), about 1e-13.
BLOCK_SIZE = 1024  # Classes times quadrature nodes per block, so that it fits in the CPU cache.
_MIN_SURVIVAL_PROBABILITY = 1e-100  # Negligible, and keeps the odds of arrival finite.


class PoissonBinomial:
    """The distribution of the number of items that have arrived, at each of several close times.

    Each of the `class_sizes[c]` items of class c has arrived by time t with probability
    1 - exp(-exposures[c, t]), where an exposure is a rate times the elapsed time. Exposures must
    decrease with c, and increase with t. Every count is in [min_count, max_count], except with
    negligible probability.
    """

    def __init__(self, exposures: FloatArray, class_sizes: FloatArray) -> None:
        self.class_sizes = class_sizes
        negated_exposures = -exposures
        self.arrival_probabilities = -np.expm1(negated_exposures)
        self.survival_probabilities = np.exp(negated_exposures)
        means = class_sizes @ self.arrival_probabilities
        variances = (
            class_sizes @ (self.arrival_probabilities * self.survival_probabilities)
        ).tolist()
        self.min_variance = min(variances)
        min_count = math.ceil(means.item(0) - compute_max_deviation(variances[0]))
        max_count = math.floor(means.item(-1) + compute_max_deviation(variances[-1]))
        self.min_count = max(min_count, 0)
        self.max_count = min(max_count, int(np.add.reduce(class_sizes)))

    def get_leave_one_out_support(self, limit: int) -> range:
        """Return the non-negligible counts below `limit` when any one item is left out."""
        return range(max(self.min_count - 1, 0), min(self.max_count + 1, limit))

    def integrate_leave_one_out_probabilities(
        self, counts: range, time_weights: FloatArray, *, summed: bool
    ) -> Iterator[tuple[slice, FloatArray]]:
        """Yield (block of classes, matrix with one row per class), as a weighted sum over times.

        Column j is the probability that a given item of the class has not arrived and exactly
        `counts[j]` other items have. If `summed`, the matrix has one column with the row sums.
        `counts` must be within `get_leave_one_out_support`.
        """
        period = (self.max_count - self.min_count + 2) | 1  # Odd, so that no factor is zero.
        # The characteristic function is at most exp(-(variance - 1/4) * (1 - cos(angle))), since
        # an item adds at most 1/4 to the variance.
        min_cosine = 1 - TAIL_EXPONENT / max(self.min_variance - 0.25, TAIL_EXPONENT / 2)
        frequency_count = int(math.acos(min_cosine) / math.tau * period) + 1
        phases = np.arange(frequency_count)[:, None] * (1j * math.tau / period)
        steps = np.expm1(phases)
        blocks = [
            slice(start, start + BLOCK_SIZE)
            for start in range(0, len(self.class_sizes), BLOCK_SIZE)
        ]

        spectrum: NDArray[Any] = time_weights * (2 / period)
        first_count = counts.start
        for block in blocks:
            characteristic, count_offset = self._compute_characteristic(block, steps)
            spectrum, first_count = spectrum * characteristic, first_count - count_offset
        spectrum[0] /= 2  # Each positive frequency also accounts for its conjugate.
        if summed:  # The columns form a geometric series.
            transform = np.exp(phases * first_count)[None]
            transform[0, 0] *= len(counts)
            transform[0, 1:] *= np.expm1(phases[1:] * len(counts)) / steps[1:]
        else:
            transform = np.exp(phases * (first_count + np.arange(len(counts)))[:, None, None])
        # With real and imaginary parts interleaved, a real matmul computes only the real part.
        real_transform = (transform * spectrum.conj()).reshape(len(transform), -1).view(float).T
        roots = steps + 1
        for block in blocks:
            survival = np.maximum(self.survival_probabilities[block], _MIN_SURVIVAL_PROBABILITY)
            factors = (self.arrival_probabilities[block] / survival)[:, None] * roots
            factors += 1
            np.reciprocal(factors, out=factors)
            yield block, factors.reshape(len(factors), -1).view(float) @ real_transform

    def _compute_characteristic(
        self, block: slice, steps: ComplexArray
    ) -> tuple[ComplexArray, int]:
        """Return the characteristic function of the block's count minus an offset, and the offset.

        The offset is the number of items whose arrival probability exceeds 1/2. Subtracting it
        keeps the phase, and therefore its rounding error, small. `steps` are exp(i * angle) - 1.
        """
        arrival, survival = self.arrival_probabilities[block], self.survival_probabilities[block]
        class_sizes, count_offset = self.class_sizes[block], 0
        deviations = np.empty((len(arrival), len(steps), arrival.shape[1]), complex)
        split = np.count_nonzero(arrival[:, 0] > 0.5)
        np.multiply(arrival[split:, None], steps, out=deviations[split:])
        if split:
            np.multiply(survival[:split, None], steps.conj(), out=deviations[:split])
            count_offset = int(class_sizes[:split].sum())
        # A large power would amplify the rounding error of 1 + deviation, so classes with more than
        # one item use log1p.
        (repeated,) = (class_sizes > 1).nonzero()
        power_product: ComplexArray | float = 1.0
        if len(repeated):
            power_product = compute_power_product(deviations[repeated], class_sizes[repeated])
            deviations[repeated] = 0
        deviations += 1
        return np.multiply.reduce(deviations) * power_product, count_offset


def compute_power_product(deviations: ComplexArray, exponents: FloatArray) -> ComplexArray:
    """Return the product over c of (1 + deviations[c]) ** exponents[c]."""
    rows = deviations.reshape(len(exponents), -1)
    real, imag = rows.real, rows.imag
    log_modulus = exponents @ np.log1p(real * (2 + real) + imag * imag) / 2
    product: ComplexArray = np.exp(log_modulus + 1j * (exponents @ np.arctan2(imag, 1 + real)))
    return product.reshape(deviations.shape[1:])


def compute_max_deviation(variance: float) -> float:
    """Return the deviation beyond which Bernstein's inequality makes each tail negligible."""
    return TAIL_EXPONENT / 3 + math.sqrt(TAIL_EXPONENT**2 / 9 + 2 * TAIL_EXPONENT * variance)
