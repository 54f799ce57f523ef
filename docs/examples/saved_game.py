"""Save a game whose cards are dataclasses and enums as JSON.

A state dict contains such cards unchanged, so `json` needs hooks to encode and decode them.
"""

import json
from dataclasses import dataclass
from enum import Enum, auto

from urnkit import Deck


class Suit(Enum):  # not an IntEnum or StrEnum, which json would write as a bare number or string
    CUPS = auto()
    SWORDS = auto()


class Trump(Enum):
    FOOL = auto()
    TOWER = auto()


@dataclass(frozen=True)
class Pip:
    rank: int
    suit: Suit


def encode_card(card):
    match card:
        case Pip(rank, suit):
            return {"pip": [rank, suit.name]}
        case Trump():
            return {"trump": card.name}
    raise TypeError(f"cannot encode {card!r}")


def decode_card(json_object):
    match json_object:
        case {"pip": [rank, suit]}:
            return Pip(rank, Suit[suit])
        case {"trump": name}:
            return Trump[name]
    return json_object


deck = Deck([*Trump, *(Pip(rank, suit) for suit in Suit for rank in range(1, 11))], rng=3)
hand = deck.draw(5)
text = json.dumps({"hand": hand, "deck": deck.state_dict()}, default=encode_card)

game = json.loads(text, object_hook=decode_card)
restored_deck = Deck.from_state_dict(game["deck"])
restored_deck.discard(*game["hand"])
print(restored_deck)
print("next card:", deck.draw(), "| from the save:", restored_deck.draw())
