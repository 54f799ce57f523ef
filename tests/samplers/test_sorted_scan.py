import math

import numpy as np
import pytest

from urnkit import IndexUrn


@pytest.mark.parametrize(
    "weights",
    [
        [np.nextafter(2, 0)] * 3000,
        [5e-324, 0, 1e-310, 2.0**-1022, 1e-310, 1, 2, 2, 1e308],
        np.random.default_rng(1).lognormal(0, 30, 500),
    ],
)
def test_total_is_exact_for_any_range_of_exponents(weights):
    urn = IndexUrn(weights, method="sorted")
    assert urn.total == math.fsum(weights)
    urn._check_invariants()
