"""The command's options and help text, which is written for a raffle's organiser."""

from argparse import Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from typing import Any, NamedTuple

import urnkit
from urnkit.raffle._reader.options import OPTION_CHOICES

_OVERVIEW = """\
To draw at once:
  urnkit draw entries.csv -k 3
  urnkit draw --range 1-500 -k 3

To hold a draw that entrants can check:
  1. urnkit commit entries.csv -k 3 --out list.json
     Publish the list and its digest. Name a later public event as the seed.
  2. urnkit draw list.json --seed "4 11 23" --receipt receipt.json
  3. urnkit verify receipt.json list.json"""


class _Command(NamedTuple):
    summary: str
    usage: str
    examples: tuple[str, ...]
    details: str = ""


_COMMANDS = {
    "read": _Command(
        "show how entry files are read, or merge them into one file",
        "FILE [FILE ...] [options]",
        (
            "urnkit read orders.csv",
            "urnkit read shop.csv door.xlsx --out clean.csv --for door.xlsx --weight Sold",
        ),
    ),
    "odds": _Command(
        "show each entrant's exact chance of at least one win",
        "(FILE | --range FIRST-LAST) [options]",
        ("urnkit odds entries.csv -k 3", "urnkit odds entries.csv -k 3 --format csv > odds.csv"),
    ),
    "commit": _Command(
        "write the list to publish before the draw",
        "(FILE | --range FIRST-LAST) --out LIST [options]",
        (
            "urnkit commit entries.csv -k 3 --out list.json",
            'urnkit commit orders.csv --bundle "Book of 5=5" --prize Bike --out list.json',
            'urnkit commit --range 1-500 -k 3 --title "Spring fair" --out list.json',
        ),
        "The list has the names, tickets and prizes. The command prints its digest, a\n"
        "code that changes if the list changes. Publish both, and say which later public\n"
        "event, such as Saturday's lottery numbers, will be the seed of the draw.",
    ),
    "draw": _Command(
        "draw the winners",
        "(FILE | --range FIRST-LAST) [options]",
        (
            'urnkit draw entries.csv --prize Bicycle --prize "Book token" --waitlist 2',
            "urnkit draw --range 1-500 --range 701-750 -k 3",
            "urnkit draw stubs.csv --numbers Ticket --prizes prizes.csv --page result.html",
            "urnkit draw applicants.csv --by Grade --tier Priority=Sibling,General -k 20",
            'urnkit draw list.json --seed "4 11 23" --receipt receipt.json',
            'urnkit draw list.json --seed "4 11 23" --replace "Ann Lee" --receipt new.json',
        ),
        "The same list and seed always give the same winners.",
    ),
    "verify": _Command(
        "check that a receipt has the right winners",
        "RECEIPT (FILE | --range FIRST-LAST) [options]",
        (
            "urnkit verify receipt.json list.json",
            'urnkit verify receipt.json list.json --digest DIGEST --seed "4 11 23"',
        ),
        "An entry file needs the same options as when the list was made, except for the\n"
        "winners, prizes and title. The exit status is 0 if it is right and 1 if not.",
    ),
    "checker": _Command(
        "write a web page on which anyone can check a draw",
        "[--out PATH]",
        ("urnkit checker --out check.html",),
    ),
}


class _StoreOnce(Action):
    """Like the "store" action, but a repeated option is an error instead of overriding."""

    def __call__(
        self, parser: ArgumentParser, options: Namespace, value: Any, option_name: str | None = None
    ) -> None:
        seen_options = vars(options).setdefault("seen_options", {})
        if (previous_name := seen_options.get(self.dest)) is not None:
            if previous_name == option_name:
                parser.error(f"give {option_name} only once")
            parser.error(f"give {previous_name} or {option_name}, not both")
        seen_options[self.dest] = option_name
        setattr(options, self.dest, self.const if self.nargs == 0 else value)


_FLAG: dict[str, Any] = {"nargs": 0, "const": True, "default": False}
_REPEATABLE: dict[str, Any] = {"action": "append", "default": []}


class _OptionGroup:
    """One section of the help text."""

    def __init__(self, parser: ArgumentParser, title: str, description: str | None = None) -> None:
        self._group = parser.add_argument_group(title, description)

    def add(self, syntax: str, help_text: str, **settings: Any) -> None:
        """Add the argument that `syntax` shows: its name, and any metavar after a space."""
        name, _, metavar = syntax.partition(" ")
        self._group.add_argument(name, metavar=metavar or None, help=help_text, **settings)


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="urnkit",
        usage="urnkit COMMAND [options]    (urnkit COMMAND --help lists its options)",
        description="Draw raffle winners from a spreadsheet, with a receipt that anyone can check.",
        epilog=_OVERVIEW,
        formatter_class=RawDescriptionHelpFormatter,
    )
    build_type = "compiled" if urnkit.COMPILED else "pure Python, not compiled"
    parser.add_argument(
        "--version", action="version", version=f"urnkit {urnkit.__version__} ({build_type})"
    )
    parser.set_defaults(show_emails=True)  # For the subcommands that do not have the option.
    subparsers = parser.add_subparsers(
        prog="urnkit", title="commands", dest="command", required=True, metavar="COMMAND"
    )
    for name, command in _COMMANDS.items():
        subparser = subparsers.add_parser(
            name,
            help=command.summary,
            usage=f"%(prog)s {command.usage}",
            description=f"{command.summary.capitalize()}.\n{command.details}",
            epilog="\n  ".join(("examples:", *command.examples)),
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        subparser.register("action", None, _StoreOnce)
        _add_command_options(subparser, name)
    return parser


def build_file_parser() -> ArgumentParser:
    """Return the parser for the options that follow --for FILE."""
    parser = ArgumentParser(prog="urnkit read --for FILE", add_help=False, allow_abbrev=False)
    parser.register("action", None, _StoreOnce)
    _add_reading_options(parser)
    return parser


def _add_command_options(parser: ArgumentParser, command: str) -> None:
    add = _OptionGroup(parser, "input and output").add
    if command == "checker":
        add("--out PATH", "the new file to write (default: check.html)", default="check.html")
        return
    if command == "read":
        add("files FILE", "a spreadsheet or list of names, or - for standard input", nargs="+")
        add("--out CLEAN", "write the entrants to this new CSV file")
        add("--for FILE", "apply the options that follow to this file only")
        add("--format", "the output format (default: plain)", choices=("plain", "json"))
        _add_reading_options(parser)
        return
    if command == "verify":
        add("receipt RECEIPT", "the receipt that draw wrote")
    add(
        "file FILE",
        "an entry file (a spreadsheet or list of names), a list that commit wrote, "
        "or - for standard input",
        nargs="?",
    )
    add(
        "--range FIRST-LAST",
        "in place of FILE: numbered tickets without names, such as 1-500; repeat for more ranges",
        **_REPEATABLE,
    )
    if command == "commit":
        add("--out LIST", "write the list to this new file", required=True)
    if command == "verify":
        add("--seed TEXT", "check that the receipt has this published seed")
    if command in ("draw", "verify"):
        add("--digest DIGEST", "check that the list has this published digest")
    if command == "draw":
        add("--receipt PATH", "write a receipt, which verify can check, to this new file")
        add("--page PATH", "write a web page that shows and checks the result")
        add("--reveal", "make the page show the winners one at a time when it opens", **_FLAG)
    add("--show-emails", "print e-mail addresses; a list, receipt or page never has them", **_FLAG)
    add(
        "--format FORMAT",
        "table (the default on a terminal), plain (the default otherwise), json, csv, "
        "or excel-csv, in which Excel shows accents and all alphabets correctly",
        choices=("table", "plain", "csv", "excel-csv", "json"),
    )
    if command == "draw":
        _add_draw_options(parser)
    if command != "verify":
        _add_rule_options(parser)
    _add_reading_options(parser)


def _add_draw_options(parser: ArgumentParser) -> None:
    add = _OptionGroup(parser, "the draw").add
    add("--seed TEXT", "the text that decides the draw (default: random text, which is printed)")
    add("--allow-odd-seed", "accept a seed with extra spaces or invisible characters", **_FLAG)
    add("--waitlist N", "also draw a waitlist of N places", type=int, default=0)
    add = _OptionGroup(
        parser,
        "if a winner gives up a prize",
        "Draw again with the same --seed, and repeat any earlier --skip and --replace.",
    ).add
    add(
        "--skip NAME", "skip this person, so that everyone drawn after them moves up", **_REPEATABLE
    )
    add(
        "--replace NAME",
        "give this winner's prize to the next person drawn; the other winners keep theirs",
        **_REPEATABLE,
    )


def _add_rule_options(parser: ArgumentParser) -> None:
    add = _OptionGroup(parser, "winners and prizes", "A list from commit already has these.").add
    add("-k N", "the number of winners (default: the number of prizes, or 1)", type=int)
    add("--prize NAME", "a prize; repeat for each one, best first", **_REPEATABLE)
    add("--prizes FILE", 'a file with a "prize" column, and optionally "quantity" and "pool"')
    add(
        "--title TEXT",
        "the public title; draws with different titles are independent even if they use one seed",
    )
    add("--per-ticket", "let a person win again with their other tickets", **_FLAG)


def _add_reading_options(parser: ArgumentParser) -> None:
    """Add one option for each field of `Reading`."""
    add = _OptionGroup(
        parser,
        "the entrants in an entry file",
        "urnkit asks when it needs one of the options below.\n"
        "COL is a column's heading, in any letter case, or its number from 1.\n"
        "ROWS is a list of row numbers, such as 4,7-9.",
    ).add
    add("--name COL", "the column of names to publish; repeat to join columns", **_REPEATABLE)
    add("--id COL", "the column that identifies a person; repeat for several", **_REPEATABLE)
    add("--person ROWS", "treat exactly these rows as one person", **_REPEATABLE)
    add(
        "--namesakes",
        "treat rows that may be the same person as one person (join) or as several (split)",
        choices=OPTION_CHOICES["namesakes"],
    )
    add(
        "--by COL",
        "hold a separate draw (a pool) for each value in this column, such as a grade; "
        "-k and --prize apply to each",
    )
    add(
        "--tier COL[=A,B]",
        "draw everyone with A in this column before anyone with B; "
        "if the values are numbers, leave them out, and the lowest is first",
    )

    add = _OptionGroup(parser, "the tickets in an entry file").add
    add("--weight COL", "the column of ticket counts; repeat to add up columns", **_REPEATABLE)
    add("--equal", "give each person one ticket", **_FLAG)
    add("--per-row", "count one ticket for each row", **_FLAG)
    add(
        "--bundle PRODUCT=N",
        'count N tickets for each unit of a product, as in "Book of 5=5"; repeat for each product',
        **_REPEATABLE,
    )
    add("--ticket-price AMOUNT", "count tickets by dividing the amount paid by this price")
    add("--numbers COL", 'the column of paper ticket numbers, such as 17, 0001-0020 or "3, 8-9"')
    add("--first-number COL", "the column with each row's first paper ticket number")
    add("--last-number COL", "the column with each row's last paper ticket number")
    add(
        "--repeats",
        "if a person has several rows: add them up, count only the first, or only the latest",
        choices=OPTION_CHOICES["repeats"],
    )
    add("--cap N", "count at most N tickets per person in each pool", type=int)

    add = _OptionGroup(parser, "which rows count").add
    add(
        "--where COL=VALUE",
        "keep only the rows with this value; COL!=VALUE leaves them out instead",
        **_REPEATABLE,
    )
    add("--ignore COL", "do not use this column for the draw", **_REPEATABLE)
    add("--ignore-rest", "ignore all other columns, except a status such as Refunded", **_FLAG)
    add("--keep-rows ROWS", "count these rows even if they look like totals", **_REPEATABLE)
    add("--drop-rows ROWS", "leave out these rows", **_REPEATABLE)
    add("--exclude FILE", "leave out the people in a file, or a receipt's winners", **_REPEATABLE)
    add("--spare-rows ROWS", "keep these rows although they match --exclude", **_REPEATABLE)

    add = _OptionGroup(parser, "the format of an entry file").add
    add("--header", "the first row is a header or title", nargs=0, const=True)
    add("--no-header", "the first row is an entry", dest="header", nargs=0, const=False)
    add(
        "--delimiter MARK",
        "what separates columns: a punctuation mark, tab, space or none; "
        "or chat, to read only the senders in a chat log or in pasted comments",
    )
    add("--encoding NAME", "the text encoding if not UTF-8, such as cp1252")
    add("--sheet NAME", "the sheet to read from a workbook")
    add("--decimal MARK", 'the decimal mark, "." or ",", for numbers like 1.200')
