"""A box of prizes drawn without replacement, so each miss makes the top prize more probable."""

from urnkit import Deck

box = Deck({"legendary": 1, "rare": 9, "common": 90}, rng=3)
pull_count = 0
while "legendary" in box:
    probability = box.chance({"legendary": 1}, 10)
    prizes = box.draw(10)
    pull_count += 10
    print(f"chance {probability:4.0%}: {prizes.count('rare')} rare, {len(box)} left")
print(f"the legendary prize came within {pull_count} pulls")
