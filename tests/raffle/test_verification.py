"""Lists and receipts: backward compatibility, tamper detection, privacy and failed writes."""

import errno
import hashlib
import io
import json
import os
import re
from contextlib import suppress
from pathlib import Path

import pytest

from urnkit import raffle
from urnkit.raffle import RaffleError

VERSION_1 = Path(__file__).parent / "fixtures" / "version1"
LIST, RECEIPT = VERSION_1 / "one-win.list.json", VERSION_1 / "one-win.receipt.json"
STORED_LISTS = sorted(VERSION_1.parent.glob("version*/*.list.json"))
VERSION_2 = VERSION_1.with_name("version2")
ALL_RULES_LIST = VERSION_2 / "all-rules.list.json"


def get_receipt_path(list_path):
    return list_path.with_name(list_path.name.replace("list", "receipt"))


@pytest.mark.parametrize(
    "list_path", STORED_LISTS, ids=lambda path: f"{path.parent.name} {path.name}"
)
def test_stored_files_verify_and_reproduce_their_receipts(list_path, tmp_path):
    receipt = get_receipt_path(list_path)
    verdict = raffle.verify(
        receipt, list_path, digest=hashlib.sha256(list_path.read_bytes()).hexdigest()
    )
    assert verdict.differences == ()
    stored_result = verdict.result
    skip, replace = (
        [f"entry {place.entry}" for place in places]
        for places in (stored_result.skipped, stored_result.replaced)
    )
    repeated_result = raffle.load(list_path).draw(
        stored_result.seed,
        waitlist=stored_result.waitlist_length,
        skip=skip,
        replace=list(dict.fromkeys(replace)),
    )
    repeated_result.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == receipt.read_bytes()


def test_entry_file_reproduces_the_stored_list(tmp_path):
    raffle.verify(RECEIPT, VERSION_1 / "entries.csv").result.raffle.commit(tmp_path / "1")
    assert (tmp_path / "1").read_bytes() == LIST.read_bytes()
    assert raffle.verify(RECEIPT, VERSION_1 / "entries.csv")
    reading = raffle.Reading(by="Pool", tier="Member=Yes,", numbers="Stubs")
    rules = {"prize_file": VERSION_2 / "prizes.csv", "title": "Fête", "per_ticket": True}
    raffle.load(VERSION_2 / "entries.csv", reading=reading, **rules).commit(tmp_path / "2")
    assert (tmp_path / "2").read_bytes() == ALL_RULES_LIST.read_bytes()
    assert raffle.verify(
        get_receipt_path(ALL_RULES_LIST), VERSION_2 / "entries.csv", reading=reading
    )
    assert not raffle.verify(get_receipt_path(ALL_RULES_LIST), VERSION_1 / "entries.csv")


def test_version_1_receipt_verifies_after_resolving_an_ambiguity(write_file):
    text = (VERSION_1 / "entries.csv").read_text(encoding="utf-8").rstrip("\n")
    path = write_file(
        text.replace("\n", ",Held\n").replace("tickets,Held", "tickets,status") + ",Held"
    )
    with pytest.raises(raffle.Question) as excinfo:
        raffle.verify(RECEIPT, path)
    assert raffle.verify(
        RECEIPT, path, reading=raffle.Reading().answered(excinfo.value.choices[-1])
    )


def test_version_1_receipt_verifies_with_ignore_when_rows_are_omitted(write_file):
    header, *rows = (VERSION_1 / "entries.csv").read_text(encoding="utf-8").splitlines()
    cells = ["Eligible", "No", *["Yes"] * (len(rows) - 1)]
    path = write_file("\n".join(map(",".join, zip([header, *rows], cells, strict=True))))
    assert "--ignore" in raffle.verify(RECEIPT, path).differences[0]
    assert raffle.verify(RECEIPT, path, reading=raffle.Reading(ignore="Eligible"))


def test_receipt_of_an_earlier_reading_verifies_from_standard_input(write_file, monkeypatch):
    # Release 0.3 read each range as a person with one ticket.
    raffle.from_tickets({"0001-0250": 1, "0300-0310": 1}).draw("x").save("r")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"0001-0250\n0300-0310\n")))
    assert raffle.verify("r", "-")


def test_mixing_format_versions_is_rejected():
    assert (
        "version 2, but the receipt is version 1"
        in raffle.verify(RECEIPT, ALL_RULES_LIST).differences[-1]
    )
    with pytest.raises(RaffleError, match="cannot record --replace"):
        raffle.load(LIST).draw("s", replace="Zoë")
    with pytest.raises(RaffleError, match="has no --by"):
        raffle.verify(RECEIPT, VERSION_1 / "entries.csv", reading=raffle.Reading(by=3))


def test_large_list_round_trips(write_file):
    tickets = {f'"{i}\u202e\x9b': i / 8 for i in range(1500)} | {f"P{i}": 1 for i in range(1500)}
    digest = raffle.from_tickets(tickets).commit("list.json")
    data = Path("list.json").read_bytes()
    assert data.isascii()
    assert {
        name: float(ticket_count) for name, ticket_count in json.loads(data)["entrants"]
    } == tickets
    assert digest == hashlib.sha256(data).hexdigest() == raffle.load("list.json").digest


def test_reformatted_list_still_verifies(write_file):
    text = json.dumps(json.loads(LIST.read_bytes()), indent=4, sort_keys=True)
    assert raffle.verify(RECEIPT, write_file("\ufeff" + text.replace("\n", "\r\n")))


@pytest.mark.slow
@pytest.mark.parametrize("list_path", [LIST, ALL_RULES_LIST], ids=["version 1", "version 2"])
def test_every_mutation_of_a_receipt_or_list_fails_verification(
    write_file, mutate_documents, list_path
):
    pairs = mutate_documents(get_receipt_path(list_path), list_path)
    assert len(pairs) > 50
    for pair in pairs:
        with suppress(RaffleError):  # Some mutations make the file malformed.
            assert not raffle.verify(*map(write_file, pair, "rl", strict=False)), pair


def write_altered_copy(write_file, path, old, new):
    data = path.read_bytes()
    assert old.encode() in data
    return write_file(data.replace(old.encode(), new.encode()), "altered.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"🎲 Team"', '"Eve"', 'waitlist: the receipt has "Eve" (entry 8, tickets 2) in place 3'),
        ("Bicycle", "Mug", 'but the receipt\'s are -k 2 --prize "Mug"'),
        ("Frühling", "Herbst", "seed does not match"),
        ('"entry": 5', '"entry": 99', 'the seed gives "Zoë"'),
        ('"waitlist_length": 2', '"waitlist_length": -1', "cannot be repeated"),
    ],
)
def test_verify_describes_each_difference(write_file, old, new, message):
    assert message in "\n".join(
        raffle.verify(write_altered_copy(write_file, RECEIPT, old, new), LIST).differences
    )


def test_published_digest_and_seed_must_match():
    digest = raffle.load(LIST).digest
    assert raffle.verify(RECEIPT, LIST, digest=digest.upper(), seed="Fru\u0308hling 4 11 23")
    assert "published abc" in raffle.verify(RECEIPT, LIST, digest="abc").differences[0]
    assert "published" in raffle.verify(RECEIPT, LIST, digest="").differences[0]
    assert 'published "x"' in raffle.verify(RECEIPT, LIST, seed="x").differences[0]
    with pytest.raises(RaffleError, match="differ from those published"):
        raffle.load(VERSION_1 / "entries.csv").draw("x", digest=digest)


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (RECEIPT, '"version": 1', '"version": 3', "version 3 receipt.*upgrade"),
        (RECEIPT, "]}\n", "", "receipt is damaged"),
        (RECEIPT, '"seed":', '"sown":', 'damaged: "seed" is missing'),
        (RECEIPT, '"seed":', '"seed": "x", "seed":', "damaged: .*repeated"),
        (RECEIPT, '"seed":', '"note": "Eve won", "seed":', 'damaged: "note"'),
        (RECEIPT, '"place": 1,', '"place": true,', 'damaged: "winners"'),
        (RECEIPT, "Frühling", "\\ud800", 'damaged: "seed"'),
        (RECEIPT, "urnkit-receipt", "urnkit-list", "expected a receipt, but the file is a list"),
        (LIST, '"version": 1', '"version": 7', "version 7 list.*upgrade"),
        (LIST, '"10"', "10", "damaged: entry 5"),
        (LIST, '"10"', '"-1"', "damaged: entry 5"),
        (LIST, "Zoë", "Zo\\n", "damaged: a name"),
        (ALL_RULES_LIST, '"Spa", "Yes"', '"Spa", "No"', "damaged: .*order of its pools and tiers"),
        (
            ALL_RULES_LIST,
            '"0004"]',
            '"0005"]',
            "damaged: entries . and . both have ticket number 5",
        ),
        (
            ALL_RULES_LIST,
            '"0004"]',
            '"0020-0021"]',
            "damaged: .*ticket count of 1, but its ticket numbers make 2",
        ),
        (ALL_RULES_LIST, '"0004"]', '"four"]', "damaged: .*invalid ticket numbers"),
        (ALL_RULES_LIST, '"tier", "number"', '"number", "tier"', 'damaged: "columns"'),
    ],
)
def test_malformed_document_error_names_the_file_and_problem(write_file, path, old, new, message):
    altered_path = write_altered_copy(write_file, path, old, new)
    paths = (altered_path, LIST) if path == RECEIPT else (RECEIPT, altered_path)
    with pytest.raises(RaffleError, match=f"^altered.json: .*{message}"):
        raffle.verify(*paths)


def test_public_list_rejects_conflicting_options():
    assert raffle.load(LIST, k=2).rules.prizes == ("Bicycle", "Bücher")
    for rules in ({"k": 1}, {"prizes": ["Mug"]}, {"per_ticket": True}, {"title": "Fair"}):
        with pytest.raises(RaffleError, match="its own rules"):
            raffle.load(LIST, **rules)
    with pytest.raises(RaffleError, match="reading options"):
        raffle.load(LIST, reading=raffle.Reading(equal=True))


@pytest.mark.parametrize(
    "text",
    [
        "name,email\nAnn,annlee@mailhost.test\nAnn,annray@mailhost.test\n",
        "annlee@mailhost.test\nannray@mailhost.test\n",
        "Timestamp,Email,Why?\n1/3/2025,annlee@mailhost.test,secret\n2/3/2025,annray@mailhost.test,\n",
        "Ann <annlee@mailhost.test>\nAnn (annray\uff20mailhost.test)\n",
    ],
)
def test_email_addresses_are_never_published(write_file, text):
    lottery = raffle.load(write_file(text))
    lottery.commit("list.json")
    result = lottery.draw("s", waitlist=1)
    result.save("receipt.json", page="page.html")
    assert not re.search("annlee|annray|mailhost|secret", Path("page.html").read_text("utf-8"))
    published_text = (Path("list.json").read_bytes() + Path("receipt.json").read_bytes()).decode()
    assert not any(
        part in published_text for part in ("@", "annlee", "annray", "mailhost", "secret")
    )
    labels = sorted(place.label for place in result.winners + result.waitlist)
    assert "annlee" in labels[0] + labels[1]
    assert "annray" in labels[0] + labels[1]
    assert raffle.verify("receipt.json", "list.json")


def make_failing_stub(error):
    def raise_error(*_):
        raise error

    return raise_error


@pytest.mark.parametrize("has_hard_links", [True, False])
def test_commit_never_overwrites_a_file(write_file, monkeypatch, has_hard_links):
    if not has_hard_links:
        monkeypatch.setattr(os, "link", make_failing_stub(PermissionError()))
    raffle.load(LIST).commit("list.json")
    with pytest.raises(RaffleError, match="never overwritten"):
        raffle.from_tickets({"A": 1}).commit("list.json")
    assert os.listdir() == ["list.json"]
    assert Path("list.json").read_bytes() == LIST.read_bytes()


@pytest.mark.parametrize(
    ("error", "expected_error"),
    [(OSError(errno.ENOSPC, "disk full"), RaffleError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_failed_write_leaves_no_file(write_file, monkeypatch, error, expected_error):
    monkeypatch.setattr(os, "fsync", make_failing_stub(error))
    with pytest.raises(expected_error):
        raffle.load(LIST).draw("s").save("receipt.json")
    assert os.listdir() == []


def test_interrupt_without_hard_links_leaves_no_file(write_file, monkeypatch):
    monkeypatch.setattr(os, "link", make_failing_stub(PermissionError()))
    monkeypatch.setattr(os, "replace", make_failing_stub(KeyboardInterrupt()))
    with pytest.raises(KeyboardInterrupt):
        raffle.load(LIST).commit("list.json")
    assert os.listdir() == []
