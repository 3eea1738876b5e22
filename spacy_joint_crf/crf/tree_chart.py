"""Eisner's chart for projective trees with one root, and with adjacent siblings.

A part p attaches d to h. With s the dependent of h just before d on the way out from h,

    gap[i, j]      = sum over i <= r < j of  complete[i, r] * complete[j, r + 1]
    arc[h, d]      = sum over the parts p from h to d of  weight[p] * below(p)
    complete[h, e] = sum over m from next to h up to e of  arc[h, m] * complete[m, e]
    partition      = sum over the parts p that make a root of  weight[p] * below(p)

    below(p) = arc[h, s] * gap[s, d]              after the sibling s
               complete[d, next to h]             if d is the first on its side
               gap[h, d]                          whatever comes before d
               complete[d, 0] * complete[d, n-1]  if d is the root

With `best`, sums are maxima, products are sums, and the weights are the scores themselves.
`complete`, `arc` and `gap` are (n, n), and lie end to end in one flat chart. The partition takes
the place of arc[0, 0]. The parts of an arc are a linked list.
"""

import math

import numpy as np

from ..compiled.jit import kernel

ANY = -1
"""As a part's sibling: the part scores the same after every sibling."""

LONGEST = 256
"""A sentence has about 6.75 ** n trees, and their number must fit a float."""

_SMALLEST = 1e-250  # a smaller partition has lost terms to underflow
_RANGE = 500.0  # then a tree's parts count as no further than this below the best ones, in all
_NEGLIGIBLE = 1e-10  # an item that is less likely passes nothing down


def reduce_trees(
    bounds: np.ndarray, parts: np.ndarray, scores: np.ndarray, best: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence's log partition and each part's marginal, for `parts` (3, parts).

    With `best`: each sentence's best score, and 1 for the parts of that tree.
    """
    n = int(np.diff(bounds).max(initial=0))
    if n > LONGEST:
        raise ValueError(f"A tree has at most {LONGEST} tokens, not {n}. Split the sentence.")
    values, marginals = np.empty(len(bounds) - 1), np.zeros(len(scores))
    links, latest = np.empty((len(scores), 3), np.int32), np.empty(n * n, np.int32)
    work = np.empty(len(scores)), links, latest, np.empty(3 * n * n), np.empty(3 * n * n)
    _reduce(bounds, parts, scores, best, *work, values, marginals)
    return values, marginals


@kernel
def _times(a: float, b: float, best: bool) -> float:
    return a + b if best else a * b


@kernel
def _plus(a: float, b: float, best: bool) -> float:
    return (a if a > b else b) if best else a + b


@kernel
def _share(term: float, total: float, flow: float, best: bool) -> tuple[float, float]:
    """A term's share of the flow through its item, and the flow for the item's later terms."""
    if not best:
        return term / total * flow, flow
    return (flow, 0.0) if term == total else (0.0, flow)


@kernel
def _terms(item: int, i: int, j: int, n: int) -> tuple[int, int, int, int]:
    """Item 0 is gap[i, j], 1 is complete[i, j] and 2 is complete[j, i], for i < j.

    Return its place, and a, b and stride such that it sums chart[a + k] * chart[b + k * stride].
    """
    if item == 0:
        return (2 * n + i) * n + j, i * n + i, j * n + i + 1, 1
    if item == 1:
        return i * n + j, (n + i) * n + i + 1, (i + 1) * n + j, n
    return j * n + i, (n + j) * n + i, i * n + i, n


@kernel
def _below(h: int, s: int, d: int, n: int) -> tuple[int, int]:
    """The places of the two factors of below(p). Place 0, complete[0, 0], holds 1."""
    if h == d:
        return d * n, d * n + n - 1
    if s == h:
        return 0, d * n + (h + 1 if h < d else h - 1)
    near = h if s < 0 else s
    gap = 2 * n * n + (near * n + d if near < d else d * n + near)
    return (0 if s < 0 else (n + h) * n + s), gap


@kernel
def _reduce(
    bounds: np.ndarray,
    parts: np.ndarray,
    scores: np.ndarray,
    best: bool,
    weights: np.ndarray,
    links: np.ndarray,
    latest: np.ndarray,
    chart: np.ndarray,
    flows: np.ndarray,
    values: np.ndarray,
    marginals: np.ndarray,
) -> None:
    # weight[p] = exp(scores[p] - top[d]). Each tree attaches d once, so the shifts factor out.
    end, top = 0, flows
    for s in range(len(values)):
        first, n, start = bounds[s], bounds[s + 1] - bounds[s], end
        for cell in range(n * n):
            latest[cell], top[cell] = -1, -np.inf
        while end < len(scores) and parts[2, end] < first + n:
            h, d = parts[0, end] - first, parts[2, end] - first
            if scores[end] > -np.inf:
                cell = 0 if h == d else h * n + d
                links[end, 0], links[end, 1] = _below(h, parts[1, end] - first, d, n)
                links[end, 2], latest[cell] = latest[cell], end
                top[d] = scores[end] if scores[end] > top[d] else top[d]
            end += 1
        for floor in (-np.inf, -_RANGE / n):
            for p in range(start, end):
                gap = scores[p] - top[parts[2, p] - first]
                weights[p] = scores[p] if best else math.exp(gap if gap > floor else floor)
            _inside(weights, links, latest, n, best, chart)
            if best or chart[n * n] > _SMALLEST:
                break
        values[s] = chart[n * n] if best else math.log(chart[n * n])
        for d in range(0 if best else n):
            values[s] += top[d]
        if values[s] > -np.inf:
            _outside(weights, links, latest, n, best, chart, flows, marginals)


@kernel
def _inside(
    weights: np.ndarray,
    links: np.ndarray,
    latest: np.ndarray,
    n: int,
    best: bool,
    chart: np.ndarray,
) -> None:
    zero, one = (-np.inf, 0.0) if best else (0.0, 1.0)
    for i in range(n):
        chart[i * n + i] = one
    for width in range(1, n):
        for item in range(3):
            for i in range(n - width):
                place, a, b, stride = _terms(item, i, i + width, n)
                if item:
                    chart[n * n + place] = _sum_parts(weights, links, latest[place], best, chart)
                total = zero
                for k in range(width):
                    x, y = np.uint64(a + k), np.uint64(b + k * stride)
                    total = _plus(total, _times(chart[x], chart[y], best), best)
                chart[place] = total
    chart[n * n] = _sum_parts(weights, links, latest[0], best, chart)


@kernel
def _sum_parts(
    weights: np.ndarray, links: np.ndarray, p: int, best: bool, chart: np.ndarray
) -> float:
    total = -np.inf if best else 0.0
    while p >= 0:
        below = _times(chart[links[p, 0]], chart[links[p, 1]], best)
        total, p = _plus(total, _times(weights[p], below, best), best), links[p, 2]
    return total


@kernel
def _outside(
    weights: np.ndarray,
    links: np.ndarray,
    latest: np.ndarray,
    n: int,
    best: bool,
    chart: np.ndarray,
    flows: np.ndarray,
    marginals: np.ndarray,
) -> None:
    # flows[x] = P(the tree uses item x). An item shares its flow among its terms, by their size.
    for place in range(3 * n * n):
        flows[place] = 0.0
    _share_parts(weights, links, latest[0], best, chart, chart[n * n], 1.0, flows, marginals)
    for width in range(n - 1, 0, -1):
        for item in range(2, -1, -1):
            for i in range(n - width):
                place, a, b, stride = _terms(item, i, i + width, n)
                flow, total = flows[place], chart[place]
                for k in range(width if flow > _NEGLIGIBLE else 0):
                    x, y = np.uint64(a + k), np.uint64(b + k * stride)
                    share, flow = _share(_times(chart[x], chart[y], best), total, flow, best)
                    flows[x] += share
                    flows[y] += share
                if item and flows[n * n + place] > _NEGLIGIBLE:
                    p, total, flow = latest[place], chart[n * n + place], flows[n * n + place]
                    _share_parts(weights, links, p, best, chart, total, flow, flows, marginals)


@kernel
def _share_parts(
    weights: np.ndarray,
    links: np.ndarray,
    p: int,
    best: bool,
    chart: np.ndarray,
    total: float,
    flow: float,
    flows: np.ndarray,
    marginals: np.ndarray,
) -> None:
    while p >= 0:
        x, y = links[p, 0], links[p, 1]
        term = _times(weights[p], _times(chart[x], chart[y], best), best)
        share, flow = _share(term, total, flow, best)
        flows[x] += share
        flows[y] += share
        marginals[p], p = share, links[p, 2]
