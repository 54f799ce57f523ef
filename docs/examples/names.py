"""Generate names by frequency: given names with replacement, and surnames without."""

from urnkit import Urn

# The frequencies are fictional.
given_names = Urn({"Ada": 40, "Ben": 35, "Cleo": 15, "Dov": 7, "Edda": 3}, method="alias", rng=1)
surnames = Urn({"Hill": 900, "Marsh": 400, "Brook": 250, "Fell": 60, "Tarn": 9, "Wold": 2}, rng=2)

for given_name, surname in zip(given_names.choices(4), surnames.draw(4), strict=True):
    print(given_name, surname)
print("still free:", *surnames)
