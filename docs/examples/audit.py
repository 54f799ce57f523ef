"""Estimate the overstatement of a ledger, and its standard error, from a sample of invoices."""

import numpy as np
import pandas as pd

from urnkit import sample_rows_proportional

SAMPLE_SIZES = {"north": 60, "south": 40, "online": 20}


def generate_ledger(invoice_count=5000):
    rng = np.random.default_rng(2027)
    booked = rng.lognormal(6, 1.5, invoice_count).round(2)
    branch = rng.choice(list(SAMPLE_SIZES), invoice_count, p=[0.5, 0.3, 0.2])
    # An auditor observes this column only for the invoices in the sample.
    overstated = (booked * rng.random(invoice_count) * (rng.random(invoice_count) < 0.2)).round(2)
    return pd.DataFrame({"branch": branch, "booked": booked, "overstated": overstated})


def estimate_stratum_variance(values, probabilities):
    """Return Deville's approximation to the variance of a Horvitz-Thompson total.

    It needs no joint inclusion probabilities. Instead, it assumes a design of fixed size and high
    entropy, in which the row order carries no information. It also needs at least two sampled
    rows with a probability below 1; rows with a probability of 1 add no variance.
    """
    expanded_values, complements = values / probabilities, 1 - probabilities
    fractions = complements / complements.sum()
    residuals = expanded_values - fractions @ expanded_values
    return complements @ residuals**2 / (1 - fractions @ fractions)


def estimate_overstatement(ledger, seed):
    """Return the Horvitz-Thompson estimate of the total, and an estimate of its variance.

    The total is unbiased if every overstated invoice has a positive booked amount. Errors are
    skewed, so a normal confidence interval covers the true total less often than its nominal level.
    """
    audited = sample_rows_proportional(ledger, SAMPLE_SIZES, "booked", by="branch", rng=seed)
    total = (audited["overstated"] / audited["inclusion_probability"]).sum()
    variance = sum(  # the strata are sampled independently
        estimate_stratum_variance(*stratum[["overstated", "inclusion_probability"]].to_numpy().T)
        for _, stratum in audited.groupby("branch")
    )
    return total, variance


if __name__ == "__main__":
    ledger = generate_ledger()
    total, variance = estimate_overstatement(ledger, seed=1)
    print(f"estimate from {sum(SAMPLE_SIZES.values())} invoices: {total:,.0f}")
    print(f"standard error: {variance**0.5:,.0f}")
    print(f"true total of all {len(ledger):,}: {ledger['overstated'].sum():,.0f}")
