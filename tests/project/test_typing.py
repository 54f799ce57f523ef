"""What a user's tools see: exact types from mypy, and signatures from help()."""

import inspect
import subprocess
import sys

import pytest

import urnkit

PROGRAM = """
from collections import Counter
from typing import assert_type
import numpy as np
import polars as pl
from numpy.typing import NDArray
from urnkit import *
from urnkit import raffle

urn = Urn({"ann": 3, "bo": 1})
assert_type(urn, Urn[str])
assert_type(Urn(["ann"], [0.5]), Urn[str])
assert_type(Urn(["ann"], Arithmetic(1, 1)), Urn[str])
assert_type(urn.draw(), str)
assert_type(urn.draw(3), list[str])
assert_type(urn.sample(3), list[str])
assert_type(urn.tally(3), Counter[str])
assert_type(urn.copy(), Urn[str])
assert_type(urn["ann"], float)
assert_type(list(urn), list[str])
assert_type(urn.take(), str)
assert_type(urn.take(3), list[str])
assert_type(urn.tally(3, replace=False), Counter[str])
assert_type(urn.draw(exclude=["bo"]), str)
assert_type(urn.choices(2, exclude={"bo"}), list[str])
assert_type(IndexUrn([1], method=urn.method).take(1), NDArray[np.int64])
IndexUrn([1], method="fenwik")  # type: ignore[arg-type]
Urn("ab", method="tree")  # type: ignore[call-overload]
urn.add(3)  # type: ignore[arg-type]
indices = IndexUrn(np.ones(3))
assert_type(indices.draw(), int)
assert_type(indices.draw(2), NDArray[np.int64])
assert_type(indices[0], float)
assert_type(indices[indices.sample(2)], NDArray[np.float64])
assert_type(Deck.standard().deal(2, 5), list[list[str]])
assert_type(Deck({1: 2}).draw(), int)
assert_type(RankUrn({"a": 0.5}).draw(2), list[str])
assert_type(RankUrn({"a": 0.5}).sample(1), list[str])
assert_type(RankUrn({"a": 0.5}).choices(1), list[str])
two = np.int64(2)
assert_type(sample_many(two, two, repeats=two), NDArray[np.int64])
assert_type(sample_proportional("ab", two, [1, 2]) + sample_stream("ab", two), list[str])
assert_type(RankUrn({"a": 0.5}).draw(two) + Reservoir[str](two).result(), list[str])
assert_type(Reservoir[bytes](2).result(), list[bytes])
assert_type(sample(["a"], 1, [1], rng=7), list[str])
assert_type(sample({"a": 1.5}, 1), list[str])
assert_type(sample(9, 1, Arithmetic(1, 1)), NDArray[np.int64])
assert_type(sample(np.ones(3, np.float32), 1, counts=[1, 2, 3]), NDArray[np.float32])
assert_type(shuffled(range(3), log_weights=np.ones(3)), list[int])
assert_type(sample_proportional("ab", 1, [1, 2]), list[str])
assert_type(sample_stream(iter("ab"), 1, len), list[str])
assert_type(urn.sample(1, exclude={"bo"}), list[str])
urn.sample(1, exclude=[3])  # type: ignore[list-item]
assert_type(urn.max_weight + indices.min_weight, float)
assert_type(indices.sample(1, exclude=range(2)), NDArray[np.int64])
assert_type(indices.probability(0), float)
assert_type(indices.probability([0, 1]), NDArray[np.float64])
assert_type(list(Deck.standard(refill=True)), list[str])
assert_type(Deck({1: 2}).out, list[int])
assert_type(Deck("ab").chance({("a", "b"): range(2), str.isupper: 1}, 1), float)
assert_type(Deck[str].from_state_dict(Deck("ab").state_dict()), Deck[str])
assert_type(IndexUrn.from_state_dict({}), IndexUrn)
assert_type(Urn({"ann": 3}.items()), Urn[str])
assert_type(Deck({"ann": 3}.items()), Deck[str])
assert_type(sample_many(3, 1, [[[1, 2, 3]]], exclude=[[[0]]], pad=True), NDArray[np.int64])
logits = np.ones((2, 3), np.float32)
assert_type(sample_many(3, 1, log_weights=logits, exclude=[{0}, {1}]), NDArray[np.int64])
table = pl.DataFrame({"w": [1]})
assert_type(sample_rows(table, {"a": 1}, pl.col("w"), by="g"), pl.DataFrame)
assert_type(sample_rows(table.lazy(), frac=0.1, key="id", rng=1), pl.DataFrame)
assert_type(sample_rows([table], 1), pl.DataFrame)
assert_type(sample_rows_proportional(table, 1, "w"), pl.DataFrame)
assert_type(split_rows(table, [0.1, 5, ...], "w", by="g"), list[pl.DataFrame])
assert_type(split_rows(table, (0.8, 0.2), together="who"), list[pl.DataFrame])
assert_type(split_rows(4, [..., 0.5], by=np.zeros(4), together=["a"] * 4), list[NDArray[np.int64]])
assert_type(Deck.standard().copy(rng=1).draw(2, where="bottom"), list[str])
assert_type(Deck[str].from_state_dict({}, rng=None).draw(where="bottom"), str)
Deck.standard().add("As", where="top", new=True)
Deck.standard().remove("As", "Kd")
Deck.standard().remove("As", 2)  # type: ignore[arg-type]
Deck.standard().draw(where="middle")  # type: ignore[call-overload]
assert_type(sample_many(3, 1, repeats=9, workers=2), NDArray[np.int64])
assert_type(raffle.read("a.csv").doubts[0].proposed, int | None)
assert_type(raffle.from_tickets({"A": 1}).draw("s", allow_odd_seed=True).forfeits(), list[str])
assert_type(proportional_probabilities([1], 1), NDArray[np.float64])
assert_type(sample(np.int64(5), np.int64(1)), NDArray[np.int64])
assert_type(urn.draw(np.int64(1)), list[str])
assert_type(indices.choices(np.int64(1)), NDArray[np.int64])
assert_type(indices[[np.int64(0)]], NDArray[np.float64])
assert_type(Deck("ab", copies=np.int64(2)).deal(np.int64(1), np.int64(1)), list[list[str]])
assert_type(list(WeightedSampler(np.ones(3), two, rank=0, rng=1)), list[int])
words: list[UrnLike[str]] = [urn, Deck("ab")]
numbers: UrnLike[int] = indices
"""


@pytest.mark.slow
def test_mypy_gives_exact_types(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("name", [name for name in urnkit.__all__ if name != "COMPILED"])
def test_help_has_docstrings_and_signatures(name):
    public = getattr(urnkit, name)
    assert public.__doc__
    if inspect.isroutine(public):
        assert {"k", "population", "sizes"} & set(inspect.signature(public).parameters)
    elif name not in ("UrnLike", "ExhaustedError", "Arithmetic"):
        assert "rng" in inspect.signature(public).parameters
        for attribute, member in inspect.getmembers(public):
            if not attribute.startswith("_"):
                assert member.__doc__, attribute
                assert not callable(member) or inspect.signature(member)
