"""Assign Secret Santa recipients uniformly, by rejection sampling of complete assignments.

Drawing for each giver in turn with `exclude=` is biased, and can leave the last with no recipient.
"""

from urnkit import Deck

MAX_ATTEMPTS = 100_000


def assign_recipients(households, rng=None):
    """Return a dict from giver to recipient, in which nobody gives within their own household."""
    household_by_name = {name: household for household in households for name in household}
    deck = Deck(list(household_by_name), rng=rng)
    for _ in range(MAX_ATTEMPTS):
        recipients = dict(zip(household_by_name, deck.draw(len(deck)), strict=True))
        if all(recipients[giver] not in household_by_name[giver] for giver in recipients):
            return recipients
        deck.reset()
    raise ValueError(f"found no valid assignment in {MAX_ATTEMPTS:,} attempts")


for giver, recipient in assign_recipients([("Ann", "Bo"), ("Cy", "Di"), ("Eve",)]).items():
    print(f"{giver} gives to {recipient}")
