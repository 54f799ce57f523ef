"""Raffles: from an organiser's spreadsheet to winners that anyone can verify.

>>> from urnkit import raffle
>>> result = raffle.from_tickets({"Ann": 3, "Bo": 1, "Cy": 2}, k=2).draw("spring fair")
>>> len({winner.name for winner in result.winners})
2
"""

from urnkit.raffle._allocation import Place
from urnkit.raffle._draw import Odds, Raffle, Result
from urnkit.raffle._errors import Choice, Doubt, RaffleError
from urnkit.raffle._loading import from_ranges, from_tickets, load
from urnkit.raffle._reader.options import Reading
from urnkit.raffle._reader.review import Question, Review
from urnkit.raffle._rules import Pool, Rules
from urnkit.raffle._verification import Verdict, verify
lazy from urnkit.raffle._reader.merge import read

__all__ = [
    "Choice",
    "Doubt",
    "Odds",
    "Place",
    "Pool",
    "Question",
    "Raffle",
    "RaffleError",
    "Reading",
    "Result",
    "Review",
    "Rules",
    "Verdict",
    "from_ranges",
    "from_tickets",
    "load",
    "read",
    "verify",
]
