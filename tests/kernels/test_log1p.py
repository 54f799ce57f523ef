"""The vectorized log1p is accurate on its whole domain, and has the same bits in both builds."""

import hashlib
import math

import numpy as np

from urnkit._core.scratch import ScratchBuffer
from urnkit._kernels.log1p import apply_log1p


def make_arguments():
    uniforms = np.random.default_rng(1).random(5000)
    powers = np.ldexp(1.0, -np.arange(1, 54))
    range_boundaries = np.outer(powers * math.sqrt(2), [1 - 2**-52, 1, 1 + 2**-52]).ravel()
    small_values = np.ldexp(uniforms, -(np.arange(5000) % 72))
    return -np.concatenate([uniforms, small_values, powers, 1 - powers, 1 - range_boundaries, [0]])


def compute_logs(arguments):
    buffer = ScratchBuffer(np.append(arguments, 7.0).view(np.int64))
    apply_log1p(buffer, len(arguments))
    assert buffer.float_array[-1] == 7
    return buffer.float_array[:-1]


def test_error_is_a_few_units_in_the_last_place():
    arguments = make_arguments()
    np.testing.assert_array_max_ulp(compute_logs(arguments), np.log1p(arguments), 4)


def test_results_match_pinned_digest():
    logs = compute_logs(make_arguments()).astype("<f8")
    assert hashlib.sha256(logs.tobytes()).hexdigest()[:12] == "bc5b0cecf478"
