"""Prioritized experience replay in a ring buffer: a larger error gives a higher priority."""

import numpy as np

from urnkit import IndexUrn

ALPHA, BETA = 0.6, 0.4  # the exponents of the priorities and of the importance weights


class ReplayBuffer:
    def __init__(self, capacity, rng):
        self.priorities = IndexUrn(np.zeros(capacity), rng=rng)  # an empty slot is never sampled
        self.states, self.rewards = np.zeros(capacity, int), np.zeros(capacity)
        self.added_count = 0

    def add_experience(self, state, reward):
        """Overwrite the oldest experience. The new one gets the maximum priority."""
        index = self.added_count % self.priorities.size
        self.priorities[index] = self.priorities.max_weight if self.added_count else 1
        self.states[index], self.rewards[index] = state, reward
        self.added_count += 1

    def sample_batch(self, batch_size):
        """Return indices and their importance weights, scaled so that the maximum possible is 1."""
        # These weights require expected counts proportional to the priorities. `choices` has
        # them, and `sample` does not.
        indices = self.priorities.choices(batch_size, stratified=True)
        return indices, (self.priorities[indices] / self.priorities.min_weight) ** -BETA

    def update_priorities(self, indices, errors):
        self.priorities[indices] = (np.abs(errors) + 0.01) ** ALPHA


rng = np.random.default_rng(1)
true_values, estimates = rng.normal(size=500), np.zeros(500)
buffer = ReplayBuffer(1000, rng)

for _ in range(400):
    for state in rng.integers(len(true_values), size=10):
        buffer.add_experience(state, true_values[state])
    indices, importance_weights = buffer.sample_batch(64)
    states = buffer.states[indices]
    errors = buffer.rewards[indices] - estimates[states]
    estimates[states] += 0.8 * importance_weights * errors
    buffer.update_priorities(indices, errors)

initial_error, final_error = np.abs(true_values).mean(), np.abs(true_values - estimates).mean()
print(f"{buffer.added_count} experiences, of which {len(buffer.priorities)} are kept")
print(f"mean error: {initial_error:.2f} before, {final_error:.2f} after")
