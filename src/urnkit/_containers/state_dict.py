"""The serialization format of containers and their generators.

A container's state is the result of its `_export_state`, plus "version", a subclass's "attributes"
and its random stream: "rng", "copy_count" and "copy_key". A pickle stores that state unchanged.
A state dict stores it as JSON-compatible values.
"""

import random
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISeedSequence

from urnkit._containers.json_codec import decode_value, encode_value
from urnkit._core.errors import format_value
from urnkit._core.random_source import STANDARD_BIT_GENERATORS
from urnkit._core.sfc64 import Sfc64, make_sfc64

FORMAT_VERSION = 3
# An allowlist: a state dict cannot name any other bit generator class.
BIT_GENERATORS = {cls.__name__: cls for cls in STANDARD_BIT_GENERATORS}
# The largest buffer positions of the Mersenne Twister and of Philox.
MAX_BUFFER_POSITIONS = frozendict(pos=624, buffer_pos=4)


# Validation


def make_state_error(key: str, requirement: str, value: object) -> ValueError:
    return ValueError(f"state[{key!r}] must {requirement}, got {format_value(value)}")


def check_version(state: Any, class_name: str) -> None:
    version = state.get("version") if isinstance(state, Mapping) else None
    if type(version) is not int or version < 1:
        raise ValueError(
            f"invalid saved state for {class_name}: "
            f"state['version'] must be a positive integer, got {format_value(version)}"
        )
    if version > FORMAT_VERSION:
        raise ValueError(
            f"state['version'] must be at most {FORMAT_VERSION}, "
            f"but this {class_name} was saved in format {format_value(version)}; upgrade urnkit"
        )


@contextmanager
def translate_state_errors(class_name: str) -> Iterator[None]:
    """Convert the exceptions that invalid saved state can cause to ValueError."""
    try:
        yield
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise ValueError(
            f"invalid saved state for {class_name}: {type(error).__name__}: {error}"
        ) from error


# Containers


def get_public_class_name(cls: type) -> str:
    """Return the name of the public container class that `cls` is or inherits from."""
    return next(base.__name__ for base in cls.__mro__ if base.__module__ == "urnkit")


def encode_state_dict(state: dict[str, Any], class_name: str) -> dict[str, Any]:
    """`state["rng"]` must already be a result of `encode_generator`."""
    rng = state.pop("rng")
    state["attributes"].pop("__orig_class__", None)  # set by `Subclass[str](...)`
    encoded_state = {key: encode_value(value) for key, value in state.items()}
    return {"urnkit": class_name, **encoded_state, "rng": rng}


def decode_state_dict(state_dict: Any, class_name: str) -> dict[str, Any]:
    if not isinstance(state_dict, Mapping) or not isinstance(state_dict.get("urnkit"), str):
        raise ValueError(
            f"state must be a mapping that {class_name}.state_dict() returns, "
            f"got {format_value(state_dict)}"
        )
    if state_dict["urnkit"] != class_name:
        raise make_state_error("urnkit", f"be {class_name!r}", state_dict["urnkit"])
    check_version(state_dict, class_name)
    if state_dict["version"] == 2:
        state_dict = {**state_dict, "version": 3, "copy_count": 0, "copy_key": None}
    with translate_state_errors(class_name):
        return {
            key: decode_generator(value) if key == "rng" else decode_value(value)
            for key, value in state_dict.items()
        }


# Generators


def encode_generator(rng: Any) -> Any:
    """Encode a result of `RandomSource.get_saved_state` as a class name and integer fields.

    None, "system" and the four words of an `Sfc64` are encoded as ordinary values.
    """
    if rng is None or isinstance(rng, str | list):
        return encode_value(rng)
    if type(rng) is random.Random:
        *key, position = rng.getstate()[1]
        return {"name": "Random", "key": key, "pos": position}
    if type(rng) not in BIT_GENERATORS.values():
        raise TypeError(
            f"an rng of type {type(rng).__name__} cannot be saved in a state dict; use a seed, "
            "a built-in NumPy generator or random.Random itself, or pickle the container"
        )
    fields = {
        key: encode_value(np.array(parent[key], object).tolist())
        for parent, key in find_numeric_fields(rng.state)
    }
    return {"name": type(rng).__name__, **fields}


def decode_generator(encoded_rng: Any) -> Any:
    """The inverse of `encode_generator`."""
    if encoded_rng is None or isinstance(encoded_rng, str | list):
        return decode_value(encoded_rng)
    fields = {key: decode_value(value) for key, value in encoded_rng.items()}
    check_generator_fields(fields)
    rng: Any
    if fields["name"] == "Random":
        rng = random.Random(0)
        rng.setstate((3, (*fields["key"], fields["pos"]), None))
    else:
        rng = BIT_GENERATORS[fields["name"]](0)
        state = rng.state
        for parent, key in find_numeric_fields(state):
            parent[key] = fields[key]
        rng.state = state
    if {key: decode_value(value) for key, value in encode_generator(rng).items()} != fields:
        raise make_state_error("rng", f"have only fields that {fields['name']} can store", fields)
    return rng


class ZeroSeedSequence(ISeedSequence):
    """A seed for a generator whose state is about to be replaced. It skips the costly hashing."""

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return np.zeros(n_words, dtype)


def copy_pcg64(rng: np.random.PCG64) -> np.random.PCG64:
    """A faster `copy.copy`. `__setstate__` replaces the seed sequence as well as the state."""
    clone = np.random.PCG64(ZeroSeedSequence())  # type: ignore[arg-type]
    clone.__setstate__(rng.__getstate__())  # type: ignore[attr-defined]
    return clone


def hash_generator(rng: Any) -> Sfc64:
    """Return a stream seeded by a hash of the state of a standard generator."""
    digest = sha256(repr(sorted(encode_generator(rng).items())).encode()).digest()
    return make_sfc64(*struct.unpack_from("<3Q", digest))


def find_numeric_fields(state: dict[str, Any]) -> list[tuple[dict[str, Any], str]]:
    """Return (parent dict, key) for each number or array in a bit generator's two-level state."""
    return [
        (parent, key)
        for parent in (state["state"], state)
        for key in parent
        if not isinstance(parent[key], dict | str)
    ]


def check_generator_fields(fields: dict[str, Any]) -> None:
    """Reject fields that NumPy accepts, but that cause out-of-bounds reads or all-zero output."""
    for key, value in fields.items():
        numbers = value if isinstance(value, list) else [value]
        # Converting a huge Decimal to an integer would hang.
        if key != "name" and set(map(type, numbers)) != {int}:
            raise TypeError(
                f"state['rng'][{key!r}] must contain only integers, got {format_value(value)}"
            )
    for key, max_position in MAX_BUFFER_POSITIONS.items():
        if not 0 <= fields.get(key, 0) <= max_position:
            raise ValueError(
                f"state['rng'][{key!r}] must be from 0 to {max_position}, "
                f"got {format_value(fields[key])}"
            )
    if fields.get("inc", 1) % 2 == 0:
        raise ValueError(f"state['rng']['inc'] must be odd, got {format_value(fields['inc'])}")
    if "pos" in fields and not any(fields["key"][1:]):
        raise ValueError(
            "state['rng']['key'] must have a nonzero word after the first, "
            f"got {format_value(fields['key'])}"
        )
