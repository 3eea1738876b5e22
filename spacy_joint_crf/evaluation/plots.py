"""One pipeline's F against another's, sentence by sentence."""

import numpy as np
from matplotlib.figure import Figure

from .tallies import Tally, f_score


def scatter(layer: str, names: tuple[str, str], x: Tally, y: Tally) -> Figure:
    """Sentences with equal scores share a disc. Those with no item at all are left out."""
    counts = np.array([x.sentences, y.sentences])
    scores = f_score(counts[:, counts.any(axis=(0, 2))])
    points, sizes = np.unique(scores, axis=1, return_counts=True)
    figure = Figure(figsize=(4.8, 4.8), layout="constrained")
    axes = figure.subplots()
    axes.axline((0, 0), slope=1, color="0.75", linewidth=0.8, zorder=0)
    gain = np.sign(points[1] - points[0])
    for sign, text, colour in [(1, "above", "C0"), (0, "on", "0.5"), (-1, "below", "C1")]:
        chosen = gain == sign
        label = f"{sizes[chosen].sum():,} {text}"
        area = 12 * np.sqrt(sizes[chosen])
        xs, ys = points[:, chosen]
        axes.scatter(xs, ys, area, colour, alpha=0.55, linewidths=0, label=label)
    limits = scores.min() - 0.04, 1.04
    axes.set(title=f"{layer}: F of each sentence", xlim=limits, ylim=limits, aspect="equal")
    axes.set_xlabel(names[0], parse_math=False)
    axes.set_ylabel(names[1], parse_math=False)
    legend = figure.legend(loc="outside lower center", ncols=3, frameon=False)
    for handle in legend.legend_handles:
        handle.set_sizes([30])  # type: ignore[union-attr]
    return figure
