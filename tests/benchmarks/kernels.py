"""Time the kernels on both sides of each threshold in `_kernels`. Arguments filter by label.

Each cell has two times per sample: the maximum over WEIGHT_DISTRIBUTIONS, and the time for highly
skewed weights (powers of 1/2). An asterisk marks the kernel that the dispatcher selects.
"""

import sys

import numpy as np
from timing import WEIGHT_DISTRIBUTIONS, format_duration, generate_weights, measure_best_times

from urnkit import Arithmetic, sample, sample_stream
from urnkit._core.random_source import as_random_source
from urnkit._core.scratch import acquire_scratch
from urnkit._functions.batch_rows import RowBlockSampler
from urnkit._functions.distributions import ArithmeticDistribution
from urnkit._inputs.arithmetic import IntegerProgression
from urnkit._inputs.weight_matrix import as_weight_matrix
from urnkit._inputs.weight_vector import as_weight_vector, wrap_float64_view
from urnkit._kernels import rejection, uniform
from urnkit._kernels.batched_keys import sample_rows_by_keys
from urnkit._kernels.block_tree import sample_by_block_tree
from urnkit._kernels.conditional_keys import sample_with_log_keys
from urnkit._kernels.dispatch import sample_weighted
from urnkit._kernels.exponential_keys import sample_by_exponential_keys
from urnkit._kernels.filtered_keys import sample_by_filtered_keys
from urnkit._kernels.linear_scan import sample_by_linear_scan
from urnkit._kernels.prefix_sums import sample_by_prefix_sums
from urnkit._kernels.shared_tables import SharedTableSampler
from urnkit._kernels.thresholds import compute_max_table_count
from urnkit._samplers.alias import AliasSampler
from urnkit._samplers.sum_tree import SumTreeSampler


def build_kernel_calls(size, k, row_count, weights):
    """Return {label: function of no arguments that runs the kernel}."""
    source, out = as_random_source(1), np.empty(row_count * k, np.int64).data
    view, log_array, array_arguments = weights.data, np.log(weights), (0, size, k, source, out, 0)
    weight_vector = as_weight_vector(weights, size, False, "", None)
    log_vector = as_weight_vector(log_array, size, True, "", None)
    matrix = as_weight_matrix(weights, size, False)
    progression = IntegerProgression(Arithmetic(1, 1), size)
    tree, table_count = SumTreeSampler(weights), compute_max_table_count(size, row_count * k)
    tree.recompute_state()
    scratch = acquire_scratch(2 * size)
    tiled_matrix = as_weight_matrix(np.tile(weights, (row_count, 1)), size, False)
    log_matrix = as_weight_matrix(np.tile(log_array, (row_count, 1)), size, True)
    scratch_arguments = (k, source, scratch, out, 0)

    def run_on_copy(kernel, *arguments):
        scratch.float_array[:size] = weights
        return kernel(*arguments, size, *scratch_arguments)

    def run_rows(rows, max_simd_width):
        RowBlockSampler(rows, k, max_simd_width, None, source, out).sample_rows(0, row_count, False)

    def run_dispatch(array):
        return sample_weighted(wrap_float64_view(array.data, False), size, k, source, out, 0)

    return {
        "linear scan": lambda: run_on_copy(sample_by_linear_scan),
        "prefix sums of a copy": lambda: run_on_copy(sample_by_prefix_sums, None, 0),
        "prefix sums": lambda: sample_by_prefix_sums(weight_vector, 0, size, *scratch_arguments),
        "block tree": lambda: sample_by_block_tree(weight_vector, 0, size, 0, *scratch_arguments),
        "filtered keys": lambda: sample_by_filtered_keys(view, *array_arguments),
        "exponential keys": lambda: sample_by_exponential_keys(view, *array_arguments),
        "exp bound": lambda: sample_by_block_tree(log_vector, 0, size, 0, *scratch_arguments),
        "exp": lambda: run_dispatch(np.exp(log_array - log_array.max())),
        "uniform rejection": lambda: uniform.sample_by_rejection(size, k, source, out, 0),
        "Fisher-Yates": lambda: uniform.sample_by_fisher_yates(size, k, source, out, 0),
        "scalar, shared weights": lambda: run_rows(matrix, 0),
        "scalar rows": lambda: run_rows(tiled_matrix, 0),
        "SIMD rows": lambda: run_rows(tiled_matrix, size),
        "scalar log rows": lambda: run_rows(log_matrix, 0),
        "SIMD log rows": lambda: run_rows(log_matrix, size),
        "batched keys": lambda: sample_rows_by_keys(
            weight_vector, size, 0, k, row_count, source, out
        ),
        "shared sum trees": lambda: SharedTableSampler(
            weights, k, SumTreeSampler, table_count
        ).sample_rows(k, row_count, None, source, out),
        "shared alias tables": lambda: SharedTableSampler(
            weights, k, AliasSampler, table_count
        ).sample_rows(k, row_count, None, source, out),
        "progression table": lambda: sample(size, k, progression.to_array(size)),
        "arithmetic": lambda: ArithmeticDistribution(progression, size).sample_rows(
            k, 1, None, source, out
        ),
        "sampler rejection": lambda: (
            rejection.sample_distinct(tree, 0, k, source, out),
            tree.close_log(),
        ),
        "dispatch": lambda: run_dispatch(weights),
        "sum tree choices": lambda: rejection.sample_with_replacement(tree, k, source, out),
        "temporary alias table": lambda: rejection.sample_by_alias_table(tree, k, source, out),
        "reservoir": lambda: sample_stream(iter(range(size)), k, weights),
        "conditional keys": lambda: sample_stream(
            range(k), k, sample_with_log_keys(weights, k, source)[0] + 1
        ),
    }


# Two kernel labels, then pairs of (size, k, row_count) that straddle the threshold between them.
# The first case of each pair dispatches to the first kernel, and the second case to the second.
THRESHOLDS = [
    ("linear scan", "prefix sums of a copy", (16, 3, 1), (17, 3, 1), (16, 16, 1), (17, 17, 1)),
    ("prefix sums", "exponential keys", (30, 20, 1), (30, 21, 1), (960, 112, 1), (960, 113, 1)),
    ("prefix sums", "block tree", (4096, 1, 1), (4097, 1, 1), (4096, 64, 1), (4097, 64, 1)),
    (
        "block tree",
        "filtered keys",
        (8192, 96, 1),
        (8192, 97, 1),
        (2**19, 4128, 1),
        (2**19, 4129, 1),
    ),
    (
        "filtered keys",
        "exponential keys",
        (1000, 300, 1),
        (999, 300, 1),
        (9000, 4499, 1),
        (9000, 4500, 1),
    ),
    ("exp bound", "exp", (96, 1, 1), (95, 1, 1), (32_000, 998, 1), (32_000, 999, 1)),
    (
        "uniform rejection",
        "Fisher-Yates",
        (800, 100, 1),
        (800, 101, 1),
        (64_000, 16_000, 1),
        (64_000, 16_001, 1),
    ),
    ("SIMD rows", "scalar rows", (120, 1, 999), (121, 1, 999), (64, 5, 999), (65, 5, 999)),
    ("SIMD log rows", "scalar log rows", (120, 16, 999), (120, 17, 999)),
    ("SIMD rows", "batched keys", (12, 6, 999), (12, 7, 999), (32, 12, 999), (32, 13, 999)),
    ("scalar rows", "SIMD rows", (30, 3, 23), (30, 3, 24)),
    (
        "scalar, shared weights",
        "batched keys",
        (20, 8, 20),
        (20, 9, 20),
        (150, 52, 99),
        (150, 53, 99),
    ),
    (
        "scalar, shared weights",
        "shared sum trees",
        (512, 5, 35),
        (512, 5, 36),
        (20_000, 9, 4),
        (20_000, 9, 5),
    ),
    ("shared sum trees", "shared alias tables", (9000, 10, 501), (9000, 10, 502)),
    (
        "shared alias tables",
        "scalar, shared weights",
        (52, 15, 999),
        (52, 16, 999),
        (900, 100, 42),
        (900, 100, 41),
    ),
    ("progression table", "arithmetic", (5000, 10, 1), (5001, 10, 1)),
    (
        "sampler rejection",
        "dispatch",
        (600, 114, 1),
        (600, 115, 1),
        (10**5, 8397, 1),
        (10**5, 8398, 1),
    ),
    ("sum tree choices", "temporary alias table", (600, 856, 1), (600, 857, 1)),
    (
        "reservoir",
        "conditional keys",
        (1160, 10, 1),
        (1161, 10, 1),
        (17_000, 1000, 1),
        (17_001, 1000, 1),
    ),
]


def measure_kernels(labels, size, k, row_count, distribution):
    weights = np.maximum(generate_weights(distribution, size), 1e-250)
    kernel_calls = build_kernel_calls(size, k, row_count, weights)
    namespace = {"first": kernel_calls[labels[0]], "second": kernel_calls[labels[1]]}
    statements = ["first()", "second()"]
    times = measure_best_times(statements, namespace, target_seconds=0.001, round_count=4)
    return np.array(times) / row_count


if __name__ == "__main__":
    for first, second, *cases in THRESHOLDS:
        if not sys.argv[1:] or any(text in first + second for text in sys.argv[1:]):
            print(f"\n{'':28}{first:>24}{second:>24}")
            for i, (size, k, row_count) in enumerate(cases):
                *times, skewed_times = (
                    measure_kernels((first, second), size, k, row_count, distribution)
                    for distribution in (*WEIGHT_DISTRIBUTIONS, "halving")
                )
                worst_times = np.max(times, 0)
                cells = [
                    f"{'*' * (side == i % 2)}{format_duration(worst_times[side])}, "
                    f"{format_duration(skewed_times[side])}"
                    for side in (0, 1)
                ]
                print(f"{f'{row_count:,} times {k:,} of {size:,}':28}{cells[0]:>24}{cells[1]:>24}")
