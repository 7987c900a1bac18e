"""How far a small sample can mislead."""

from scipy.special import betaincinv

TAIL = 0.025


def false_alarm_range(images: int, k: float) -> tuple[float, float]:
    """The 95% range of the true false-alarm rate of a threshold taken from so many images.

    The share of any continuous distribution above the r-th smallest of n draws follows
    Beta(n + 1 − r, r), so this needs no assumption about energies.
    """
    rank = 1 + (images - 1) * k / 100
    low, high = betaincinv(images + 1 - rank, rank, [TAIL, 1 - TAIL])
    return float(low), float(high)


def rate_interval(hits: int, total: int) -> tuple[float, float]:
    """The Clopper–Pearson 95% interval of a measured rate."""
    low = betaincinv(hits, total - hits + 1, TAIL) if hits else 0.0
    high = betaincinv(hits + 1, total - hits, 1 - TAIL) if hits < total else 1.0
    return float(low), float(high)


def describe_uncertainty(images: int, k: float) -> str:
    low, high = false_alarm_range(images, k)
    return (
        f"With {images:,} calibration images, the true false-alarm rate at K = {k:g} lies between "
        f"{low:.1%} and {high:.1%} (95% range), on images like them."
    )
