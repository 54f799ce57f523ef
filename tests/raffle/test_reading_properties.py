"""Property tests: tables round-trip in every CSV dialect, and fuzzed input never crashes."""

import csv
import io
import random
from contextlib import suppress
from decimal import Decimal

import pytest

from urnkit import raffle
from urnkit.raffle import RaffleError, Reading
from urnkit.raffle._reader.review import build_review

NAME_PARTS = [
    "Ann",
    "Zoë",
    "佐藤",
    "O'Neil",
    '"Bud"',
    "Lee,",
    "a;b",
    "NA",
    "=1",
    "🎲",
    "Ян",
    "x|y",
    "\\",
]
FULL_WIDTH_DIGITS = {digit: digit + 0xFEE0 for digit in range(0x30, 0x3A)}


def make_random_table(rng):
    names = {" ".join(rng.sample(NAME_PARTS, rng.randint(1, 3))) for _ in range(rng.randint(1, 9))}
    scale = rng.choice([1, 1, 100])
    # Multiples of 10, so that the counts are never mistaken for row numbers.
    return {
        name: Decimal(10 * rng.randint(1, 10 ** rng.randint(1, 7))) / scale
        for name in sorted(names)
    }


def encode_in_random_dialect(table, rng):
    delimiter = rng.choice(",;\t")
    decimal_mark, group_mark = rng.choice(
        [(".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0")]
    )
    digit_map = rng.choice([{}, {}, FULL_WIDTH_DIGITS])

    def format_count(count):
        return f"{count:,.2f}".translate(
            {ord(","): group_mark, ord("."): decimal_mark, **digit_map}
        )

    rows = [[name, format_count(count)] for name, count in table.items()]
    rng.shuffle(rows)
    if rng.random() < 0.3 and len(rows) > 1:
        rows.append(["Total", format_count(sum(table.values()))])
    if has_header := rng.random() < 0.7:
        rows.insert(0, [rng.choice(["name", " Full Name"]), rng.choice(["TICKETS ", "Qty"])])
    step = rng.choice([1, -1]) if has_header else 1
    rows = [row[::step] for row in rows]
    for ignored_row in rng.choices([[], ["", ""], ["# checked"]], k=rng.randint(0, 3)):
        rows.insert(rng.randint(0, len(rows)), ignored_row)
    if has_header and rng.random() < 0.4:
        rows.insert(0, ["Spring fair, hall 2"])
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    line_terminator = rng.choice(["\n", "\r\n", "\r"])
    csv.writer(
        text, delimiter=delimiter, quoting=quoting, lineterminator=line_terminator
    ).writerows(rows)
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    return text.getvalue().encode(encoding)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_table_round_trips_in_any_dialect(seed):
    rng = random.Random(seed)
    for _ in range(200):
        table = make_random_table(rng)
        data = encode_in_random_dialect(table, rng)
        review = build_review("-", io.BytesIO(data), Reading())
        assert not review.doubts, data
        entrants = review.entry_list.entrants
        actual = {entrants[index].name: entrants[index].tickets for index in range(len(entrants))}
        assert actual == table, data


WORDS = "name tickets email status surname Total refunded Ann bo a@x.org 3 0 1.200 2,5 -1 1e9 sep="
TOKENS = [*WORDS.split(), *'#"\n\n\n\r,,,;\t \0\ufeff\x1b\u0308\u2028\x1c\u3000{\u0663²']


def mutate_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        offset = rng.randrange(len(data))
        data[offset : offset + rng.randint(0, 3)] = rng.choice(
            [rng.randbytes(1), rng.choice(TOKENS).encode()]
        )
    return bytes(data)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_fuzzed_input_loads_or_raises_raffle_error(seed, fixtures_directory, write_file):
    rng = random.Random(seed)
    samples = [
        path.read_bytes() for path in sorted(fixtures_directory.rglob("*.*")) if path.is_file()
    ]
    options = [{}, {}, {"equal": True}, {"weight": 2}, {"id": 1}, {"name": 1, "where": ["2!=3"]}]
    accepted_count = 0
    for _ in range(400):
        random_tokens = "".join(rng.choices(TOKENS, k=rng.randint(1, 25))).encode()
        data = rng.choice(
            [
                random_tokens,
                random_tokens,
                rng.randbytes(30),
                mutate_bytes(rng.choice(samples), rng),
            ]
        )
        with suppress(RaffleError):
            loaded = raffle.load(write_file(data), reading=Reading(**rng.choice(options)))
            accepted_count += 1
            assert len(loaded.digest) == 64
            assert all(name and "\n" not in name for name in loaded.entrants.names), data
    assert 20 < accepted_count < 380
