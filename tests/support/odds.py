"""Judging a share of trials, so that a test does not hold or fail by its seeds."""

from scipy.stats import binom

RISK = 0.002  # that other seeds would fail what works, or pass what does not


def assert_rate(outcomes, rate, rather_than):
    """The share of successes is about `rate`, or further from `rather_than`, and there are enough trials to tell."""
    outcomes = list(outcomes)
    count, right = len(outcomes), int(sum(outcomes))
    low, high = sorted((rate, rather_than))
    most_at_low, least_at_high = binom.isf(RISK, count, low), binom.ppf(RISK, count, high)
    assert most_at_low < least_at_high, f"{count} trials cannot tell {low:.0%} from {high:.0%}"
    assert right >= least_at_high if rate == high else right <= most_at_low, f"{right} of {count}, for {rate:.0%}"
