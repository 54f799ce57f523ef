"""Time a statement in another interpreter, interleaved with the timings in this one.

`sumtree` has no build for Python 3.15, and Numba does not support NumPy 2.6, so PEERS_PYTHON names
an interpreter that has both, and SciPy. An earlier release of urnkit is timed in the same way.
"""

import os
import pickle
import subprocess
import sys
import timeit


class SubprocessTimer:
    """A `timeit.Timer` that runs in a subprocess. `setup` is executed once, in `namespace`.

    Each timer starts a new process, so that heap state from an earlier one cannot affect it.
    """

    def __init__(
        self, statement, namespace, *, setup="", reset="", executable=None, python_path=""
    ):
        command = [executable or os.environ["PEERS_PYTHON"], __file__]
        environment = os.environ | {"PYTHONPATH": python_path}
        self.worker = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        pickle.dump((statement, namespace, setup, reset), self.worker.stdin, 5)
        self.timeit(0)  # Wait for `setup`, so that it does not overlap another measurement.

    def timeit(self, number):
        pickle.dump(number, self.worker.stdin, 5)
        self.worker.stdin.flush()
        return float(self.worker.stdout.readline())

    def __del__(self):
        self.worker.communicate()


def run_worker():
    statement, namespace, setup, reset = pickle.load(sys.stdin.buffer)
    exec("import random, numpy as np; rng = np.random.default_rng(1)\n" + setup, namespace)
    timer = timeit.Timer(statement, reset or "pass", globals=namespace)
    while sys.stdin.buffer.peek():
        print(timer.timeit(pickle.load(sys.stdin.buffer)), flush=True)


if __name__ == "__main__":
    run_worker()
