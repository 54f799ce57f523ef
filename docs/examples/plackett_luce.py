"""The log-probability of an ordered sample, as a policy gradient for rankings needs."""

import numpy as np

from urnkit import sample


def compute_log_probability(logits, indices):
    """Return the log-probability that `sample` with these `log_weights` gives `indices`, in order.

    Each draw is a softmax over the remaining items, which is the Plackett-Luce distribution. The
    normalizers are accumulated from the last draw to the first, because subtracting the sampled
    weights from the total would lose precision when a few weights dominate.
    """
    unsampled_log_total = np.logaddexp.reduce(np.delete(logits, indices))
    sampled_logits = logits[indices][::-1]
    log_normalizers = np.logaddexp(unsampled_log_total, np.logaddexp.accumulate(sampled_logits))
    return (sampled_logits - log_normalizers).sum()


if __name__ == "__main__":
    logits = np.array([2.0, 0.5, -1.0, 1.0, 0.0])
    ranking = sample(len(logits), 3, log_weights=logits, rng=1)
    print(f"ranking {ranking} has log-probability {compute_log_probability(logits, ranking):.3f}")
