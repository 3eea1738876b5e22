"""A binary tree of clusters over vectors, in the form of Brown clusters."""

import heapq
from collections.abc import Sequence
from pathlib import Path

import numpy as np

_ROUNDS = 10


def cluster_paths(vectors: np.ndarray, leaves: int) -> list[str]:
    """Each row's path from the root. The most scattered cluster is always the next one cut."""
    vectors = vectors - vectors.mean(0)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-8)
    paths = np.full(len(vectors), "0", object)
    heap = [(-np.inf, "", np.arange(len(vectors)))]
    while heap and leaves > 1:
        _, path, rows = heapq.heappop(heap)
        side = _two_means(vectors[rows])
        if side.all() or not side.any():
            continue
        leaves -= 1
        for bit, half in [("0", rows[~side]), ("1", rows[side])]:
            paths[half] = path + bit
            scatter = len(half) * vectors[half].var(0).sum()
            heapq.heappush(heap, (-scatter, path + bit, half))
    return paths.tolist()


def _two_means(points: np.ndarray) -> np.ndarray:
    """Each point's side. Starting from a cut across the main axis needs no random restarts."""
    points = points - points.mean(0)
    side = points @ np.linalg.eigh(points.T @ points)[1][:, -1] > 0
    for _ in range(_ROUNDS):
        if side.all() or not side.any():
            break
        left, right = points[~side].mean(0), points[side].mean(0)
        side = points @ (right - left) > (right @ right - left @ left) / 2
    return side


def write_clusters(
    path: Path, units: Sequence[str], paths: Sequence[str], counts: np.ndarray
) -> None:
    lines = sorted(zip(paths, units, counts.tolist(), strict=True), key=lambda line: line[0])
    with path.open("w", encoding="utf8") as file:
        for line in lines:
            print(*line, sep="\t", file=file)
