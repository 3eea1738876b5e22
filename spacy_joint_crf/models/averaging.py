"""The weights that predict are an average over the steps of training."""


def mass(step: int) -> float:
    """The total share of steps 1 to `step`. Late steps count most, so nothing needs a burn-in."""
    return float(step) ** 3
