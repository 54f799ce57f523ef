"""Mixed operations against a model, over weights from 1e-300 to 1e300.

URNKIT_SOAK sets the number of operations for each method.
"""

import math
import os
import random

import pytest
from support.helpers import check_invariants

from urnkit import Urn

STEP_COUNT = int(os.environ.get("URNKIT_SOAK", 4000))


@pytest.mark.slow
@pytest.mark.parametrize("zero_count", [0, 600], ids=["shallow", "deep"])
def test_soak(method, zero_count):
    rng = random.Random(1)
    model = dict.fromkeys(range(-zero_count, 0), 0)  # 600 slots make a sum tree update lazily
    urn = Urn(model, method=method, rng=1)
    deviation = variance = 0.0
    for step in range(STEP_COUNT):
        if step % 200 == 0:  # alternate narrow and wide ranges of weights
            spread = rng.choice([1, 10, 300])
            centre = rng.uniform(spread - 300, 300 - spread)
        action, item = rng.random(), rng.randrange(150)
        if action < 0.55:
            weight = 10 ** (centre + rng.uniform(-spread, spread)) if action > 0.03 else 0
            urn[item] = model[item] = weight
        elif action < 0.65:
            assert urn.pop(item, None) == model.pop(item, None)
        elif total := math.fsum(model.values()):
            assert urn.total == pytest.approx(total, rel=1e-12, abs=0)
            max_item = max(model, key=model.get)
            assert urn.max_weight == model[max_item]
            probability = model[max_item] / total
            drawn = urn.draw() if action < 0.95 else urn.sample(min(3, urn.drawable))[0]
            assert (model.pop(drawn) if action < 0.95 else model[drawn]) > total * 1e-16
            deviation += (drawn == max_item) - probability
            variance += probability * (1 - probability)
            if step % 20 == 0:  # also check stale alias tables and pending tree updates
                urn._check_invariants()
        if step % 1000 == 0:
            assert list(urn.items()) == list(model.items())
            check_invariants(urn)
    # Freedman's inequality: a correct urn fails with probability at most 1e-7.
    assert deviation**2 < 2 * 17 * (variance + abs(deviation) / 3)
