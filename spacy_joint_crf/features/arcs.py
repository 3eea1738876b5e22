"""Templates over several tokens, such as "head.tag[0] dep.word[0]", and their hashed keys.

The terms of one role form an ordinary template, whose key is worked out once for each token:

    key = seed + sum over roles of  token key[the role's token] * multiplier
"""

from collections.abc import Sequence

import numpy as np
from spacy.strings import hash_string

from ..compiled.jit import kernel
from .templates import BIAS, parse_template

NOBODY = -1
"""The position of a role that no token fills, such as the head of a root."""

_ABSENT = np.uint64(0xC0AC29B7C97C50DD)


def split_roles(template: str, roles: Sequence[str]) -> dict[str, str]:
    """The token template of each role that `template` names."""
    terms: dict[str, list[str]] = {}
    for term in [] if template == BIAS else template.split() or [""]:
        role, _, rest = term.partition(".")
        if role not in roles or "[" not in rest:
            raise ValueError(
                f"Cannot read the template {template!r}. Write role.attribute[offset] terms with "
                f'spaces between them, such as "head.tag[0] dep.word[0]", or "{BIAS}". The roles '
                f"here are {', '.join(roles)}."
            )
        terms.setdefault(role, []).extend(map(str, parse_template(rest)))
    return {role: " ".join(terms[role]) for role in roles if role in terms}


class ArcTemplates:
    """Turns tuples of tokens, one for each of `roles`, into a 64-bit key for each template."""

    def __init__(
        self, templates: Sequence[str], roles: Sequence[str], rows: dict[str, int]
    ) -> None:
        """`rows` numbers the token templates, and gains those that it lacks."""
        self.templates, self.roles = list(templates), tuple(roles)
        terms, multipliers, seeds = [], [], []
        for t, template in enumerate(templates):
            by_role = split_roles(template, roles)
            name = repr([self.roles, by_role])
            seeds.append(hash_string(name))
            for role, own in by_role.items():
                terms.append((t, roles.index(role), rows.setdefault(own, len(rows))))
                multipliers.append(hash_string(f"{name}#{role}") | 1)
        self._terms = np.array(terms, np.intp).reshape(-1, 3)
        self._multipliers = np.array(multipliers, np.uint64)
        self._seeds = np.array(seeds, np.uint64)

    def __call__(self, token_keys: np.ndarray, tokens: np.ndarray, apart: np.ndarray) -> np.ndarray:
        """uint64 (templates, tuples), for the positions `tokens` (roles, tuples).

        The tuples flagged in `apart` are of a second kind, which has features of its own.
        """
        keys = np.empty((len(self._seeds), tokens.shape[1]), np.uint64)
        _combine(self._seeds, self._terms, self._multipliers, token_keys, tokens, apart, keys)
        return keys

    def view(self, token_keys: np.ndarray, role: str) -> np.ndarray:
        """For each token, a hash of all that the templates see of it in a role."""
        own = self._terms[:, 1] == self.roles.index(role)
        return self._multipliers[own] @ token_keys[self._terms[own, 2]]


def previous_alike(values: np.ndarray) -> np.ndarray:
    """The last earlier position with the same value, or NOBODY."""
    order = np.argsort(values, kind="stable")
    previous = np.full(len(values), NOBODY)
    previous[order[1:]] = np.where(values[order[1:]] == values[order[:-1]], order[:-1], NOBODY)
    return previous


@kernel
def _combine(
    seeds: np.ndarray,
    terms: np.ndarray,
    multipliers: np.ndarray,
    token_keys: np.ndarray,
    tokens: np.ndarray,
    apart: np.ndarray,
    keys: np.ndarray,
) -> None:
    for t in range(len(seeds)):
        for i in range(keys.shape[1]):
            keys[t, i] = ~seeds[t] if apart[i] else seeds[t]
    for k in range(len(terms)):
        row, places, column = keys[terms[k, 0]], tokens[terms[k, 1]], token_keys[terms[k, 2]]
        for i in range(len(row)):
            row[i] += (column[np.uint64(places[i])] if places[i] >= 0 else _ABSENT) * multipliers[k]
