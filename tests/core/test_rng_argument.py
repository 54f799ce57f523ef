"""Error messages for unsupported `rng` arguments."""

import random

import numpy as np
import pytest
from support.helpers import import_or_skip

from urnkit import Deck, sample


def test_string_and_float_errors_suggest_valid_arguments():
    with pytest.raises(TypeError, match=r"pass random.Random\('spring fair'\)"):
        Deck.standard(rng="spring fair")
    with pytest.raises(TypeError, match=r"rng must be an integer seed, .* not float"):
        sample(9, 1, rng=0.5)


@pytest.mark.parametrize(
    ("module", "suggestion"), [(random, "random.Random"), (np.random, "np.random.default_rng")]
)
def test_module_error_suggests_a_generator(module, suggestion):
    with pytest.raises(TypeError, match=rf"not module; pass {suggestion}\(seed\)"):
        sample(9, 1, rng=module)


def test_torch_generator_error_suggests_deriving_a_seed():
    with pytest.raises(TypeError, match=r"not torch.*Generator; pass .* int\(torch.randint"):
        sample(9, 1, rng=import_or_skip("torch").Generator())
