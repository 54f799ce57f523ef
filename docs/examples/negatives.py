"""Negative sampling for a recommender: popular items that each user has not clicked."""

import numpy as np
from scipy.sparse import csr_array

from urnkit import sample_many

USER_COUNT, ITEM_COUNT, CLICK_COUNT = 2000, 5000, 40_000
rng = np.random.default_rng(1)
users, items = rng.integers(USER_COUNT, size=CLICK_COUNT), rng.zipf(1.3, CLICK_COUNT) % ITEM_COUNT
clicks = csr_array((np.ones(CLICK_COUNT), (users, items)), shape=(USER_COUNT, ITEM_COUNT))
popularity = np.bincount(items, minlength=ITEM_COUNT) ** 0.75

batch_users = np.arange(256)
negatives = sample_many(ITEM_COUNT, 10, popularity, exclude=clicks[batch_users], rng=rng)
clicked_count = np.count_nonzero(clicks[batch_users[:, None], negatives].toarray())
print(f"{negatives.size} negatives, {clicked_count} of them clicked")
