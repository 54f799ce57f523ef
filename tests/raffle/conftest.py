import dataclasses
import json
import random
from collections import namedtuple
from contextlib import suppress
from pathlib import Path

import pytest
from support.browser import (  # noqa: F401
    chromium,
    firefox,
    open_chromium_page,
    open_firefox_page,
    open_page,
)
from support.page_fixtures import checker_tab, fair_result, spring_result  # noqa: F401

from urnkit import raffle
from urnkit._cli import main

CommandResult = namedtuple("CommandResult", "status out err")


@pytest.fixture
def fixtures_directory():
    return Path(__file__).parent / "fixtures"


@pytest.fixture
def write_file(tmp_path, monkeypatch):
    """Change to a temporary directory. The function writes a file there and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write_file(content, name="entries.csv"):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write_file


@pytest.fixture
def run_cli(capsys, write_file):
    """A function that runs the command in this process, in the directory of `write_file`."""

    def run_command(*arguments):
        status = main(list(map(str, arguments)))
        return CommandResult(status, *capsys.readouterr())

    return run_command


def generate_mutations(value):
    """Yield each copy of a JSON value that has one small mutation and the same schema."""
    if isinstance(value, dict):
        for key in sorted(value.keys() - {"format", "version"}):
            yield from (value | {key: mutated} for mutated in generate_mutations(value[key]))
    elif isinstance(value, list):
        for i, item in enumerate(value):
            yield from (
                [*value[:i], mutated, *value[i + 1 :]] for mutated in generate_mutations(item)
            )
        if len(set(map(type, value))) == 1 and not str(value[-1]).isdigit():
            yield value[:-1]
            if value != value[::-1]:
                yield value[::-1]
    elif isinstance(value, bool):
        yield not value
    else:
        yield value + 1 if isinstance(value, int) else "1" + value


@pytest.fixture
def mutate_documents():
    """A function that returns the `(receipt, list)` texts for each mutation of either file."""

    def mutate_documents(*paths):
        receipt, public_list = (json.loads(path.read_bytes()) for path in paths)
        pairs = [(mutated, public_list) for mutated in generate_mutations(receipt)]
        pairs += [(receipt, mutated) for mutated in generate_mutations(public_list)]
        return [tuple(map(json.dumps, pair)) for pair in pairs]

    return mutate_documents


NAMES = ["Ann", "Ann", 'Bo ""B"" \\', "Zoë", "佐藤", "🎲", "x\u202ey", "</script>", "\uffee"]


@pytest.fixture
def draw_random_raffle(write_file):
    """A function that draws with a seeded mix of all rules, and saves `list` and `receipt`."""

    def draw_random_raffle(seed):
        rng, rows, next_number = random.Random(seed), ["name,email,tickets,stubs,pool,tier"], 1
        per_ticket, version = rng.random() < 0.4, rng.choice([1, 2, 2, 2])
        ticket_counts = ["0", "1", "2", "7"] + ["0.25", str(10**25)] * (not per_ticket)
        for row_index in range(rng.randint(5, 40)):
            range_size = rng.randint(0, 3 if per_ticket else 10**12)
            last_number = next_number + range_size
            ticket_numbers = f'"{next_number:03}-{last_number:03}, {last_number + 2:03}"'
            next_number += range_size + rng.randint(3, 4)
            ticket_count = rng.choice(ticket_counts) if row_index > 3 else 3
            cells = f"{ticket_count},{ticket_numbers},{rng.choice('ABC')},{rng.randint(1, 3)}"
            rows.append(f'"{rng.choice(NAMES)}",p{row_index}@x.org,{cells}')
        extras = {"by": "pool", "tier": "tier", "numbers": "stubs"} if version == 2 else {}
        options = {key: column for key, column in extras.items() if rng.random() < 0.6}
        options["ignore"] = [extras[key] for key in extras.keys() - options] if extras else "pool"
        reading = raffle.Reading(weight=None if "numbers" in options else "tickets", **options)
        rules = {"k": rng.randint(1, 2), "prizes": ["<b>Car"][: rng.randint(0, 1)]}
        rules |= {"per_ticket": per_ticket, "title": rng.choice(["", 'F"ê\\te'])}
        lottery = raffle.load(write_file("\n".join(rows)), reading=reading, **rules)
        lottery = dataclasses.replace(
            lottery, rules=dataclasses.replace(lottery.rules, version=version)
        )
        draw_options = {"waitlist": rng.choice([0, 2, 99]), "replace": []}
        draw_options["skip"] = [f"entry {rng.randint(1, 5)}" for _ in range(rng.randint(0, 2))]
        result = lottery.draw(f"é {seed}", **draw_options)
        for _ in range(rng.randint(0, 3) if version == 2 else 0):
            draw_options["replace"].append(f"entry {rng.choice(result.winners).entry}")
            with suppress(raffle.RaffleError):  # That pool may have no entrant remaining.
                result = lottery.draw(f"é {seed}", **draw_options)
        for name in ("list", "receipt"):
            Path(name).unlink(missing_ok=True)
        lottery.commit("list")
        result.save("receipt")
        return result

    return draw_random_raffle
