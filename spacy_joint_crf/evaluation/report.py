"""Scores, and paired bootstrap intervals for their differences, as plain data."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
from spacy.scorer import PRFScore

from .tallies import Tally, f_score

CONFIDENCE = 0.95


def report_layer(tallies: Mapping[str, Tally], samples: int, seed: int) -> dict[str, Any]:
    """Each pipeline's scores, and each later pipeline's F minus each earlier one's."""
    counts = np.array([tally.sentences for tally in tallies.values()])
    totals, resampled = f_score(counts.sum(1)), _resample(counts, samples, seed)
    differences = []
    for (i, baseline), (j, pipeline) in combinations(enumerate(tallies), 2):
        tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
        low, high = np.quantile(resampled[:, j] - resampled[:, i], tails).tolist()
        differences.append(
            {
                "pipeline": pipeline,
                "baseline": baseline,
                "f": float(totals[j] - totals[i]),
                "low": low,
                "high": high,
                "significant": not low <= 0 <= high,
            }
        )
    scores = {name: _scores(tally) for name, tally in tallies.items()}
    return {"sentences": counts.shape[1], "scores": scores, "differences": differences}


def _resample(counts: np.ndarray, samples: int, seed: int) -> np.ndarray:
    """(pipelines, sentences, 3) to F (samples, pipelines). All pipelines share each draw."""
    random, size = np.random.default_rng(seed), counts.shape[1]
    draws = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(samples))
    return f_score([weights @ counts for weights in draws])


def _scores(tally: Tally) -> dict[str, Any]:
    return {
        **_figures(np.sum(tally.sentences, axis=0)),
        "oov": tally.unseen or None,
        "oov_recall": tally.unseen_found / tally.unseen if tally.unseen else None,
        "labels": {label: _figures(triple) for label, triple in sorted(tally.labels.items())},
    }


def _figures(triple: np.ndarray) -> dict[str, float]:
    right, predicted, gold = triple.tolist()
    score = PRFScore(tp=right, fp=predicted - right, fn=gold - right)
    return {**score.to_dict(), "right": right, "predicted": predicted, "gold": gold}
