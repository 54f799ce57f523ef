"""A real allocation failure, in a subprocess with a limited address space."""

import subprocess
import sys

import pytest

PROGRAM = """
import resource, numpy as np, urnkit
size = 5_000_000 if urnkit.COMPILED else 500_000
urn = urnkit.IndexUrn(np.ones(size), rng=1)
pages = int(open("/proc/self/statm").read().split()[0])
soft, hard = resource.getrlimit(resource.RLIMIT_AS)
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**20, hard))
try:
    for _ in range(9):
        size = urn.append(1) + 1
except MemoryError:
    resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
    print(len(urn) == urn.size == urn.total == size, urn.append(1e30) == urn.draw() == size)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")
def test_append_without_memory_leaves_urn_unchanged():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True) == "True True\n"
