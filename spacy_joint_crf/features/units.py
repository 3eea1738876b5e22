"""The things that get a label: characters or tokens, as spans of a text. Whitespace is none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from spacy.attrs import IS_SPACE, LENGTH, ORTH, SENT_START, SPACY
from spacy.tokens import Doc

from ..compiled.jit import kernel
from .characters import KIND, LAST_CODE, PUNCTUATION, SPACE, character_table, encode
from .rules import JOIN, find_gaps
from .sentences import find_sentences

MAX_SEQUENCE = 1024
"""A longer sentence is labelled in pieces, so that memory and rounding errors stay bounded."""

_LONGEST_WORD = 2**15  # about where even a URL or a Latin word is cut


@dataclass(slots=True)
class Units:
    """A batch of unit sequences. Unit i is `text[starts[i] : ends[i]]`."""

    text: str
    codes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    bounds: np.ndarray  # sequence s is the units bounds[s]:bounds[s + 1]
    gaps: np.ndarray | None = None  # the text rules' verdict before each code point
    listed: np.ndarray | None = None  # where the user's words occur
    # For tokens, and for characters that a Tok2Vec reads:
    docs: Sequence[Doc] = ()
    positions: np.ndarray | None = None  # each unit's index among all the tokens of `docs`
    tags: np.ndarray | None = None
    are_tokens: bool = False

    def __len__(self) -> int:
        return len(self.starts)

    def strings(self) -> list[str]:
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [self.text[start:end] for start, end in spans]

    def links(self) -> np.ndarray:
        """The text rules' verdict before each unit: FREE, JOIN or BREAK."""
        return np.zeros(len(self.starts), np.int8) if self.gaps is None else self.gaps[self.starts]

    def parts(self, size: int) -> Iterator[tuple[slice, Units]]:
        """Runs of whole sequences with about `size` units, and where each lies in the batch."""
        if len(self.starts) <= size:
            yield slice(0, len(self.starts)), self
            return
        first = 0
        while first < len(self.bounds) - 1:
            last = int(np.searchsorted(self.bounds, self.bounds[first] + size, side="right")) - 1
            bounds = self.bounds[first : max(last, first + 1) + 1]
            run = slice(bounds[0], bounds[-1])
            columns = {
                name: column[run]
                for name in ("starts", "ends", "positions", "tags")
                if (column := getattr(self, name)) is not None
            }
            yield run, replace(self, bounds=bounds - bounds[0], **columns)
            first += len(bounds) - 1


def character_units(text: str) -> tuple[Units, np.ndarray]:
    """A text's characters in sentences, and whether a sentence starts at each code point."""
    codes = encode(text)
    gaps = find_gaps(text, codes)
    opens = find_sentences(codes, gaps)
    arrays = np.empty((3, len(codes) + 1), np.intp)
    n, m = list_characters(codes, character_table(), gaps, opens, arrays)
    units = Units(text, codes, arrays[0, :n], arrays[1, :n], arrays[2, : m + 1], gaps)
    return cap_sequences(units), opens


@kernel
def list_characters(
    codes: np.ndarray, table: np.ndarray, gaps: np.ndarray, opens: np.ndarray, out: np.ndarray
) -> tuple[int, int]:
    """Write the rows starts, ends and bounds, and return the numbers of units and sequences."""
    n = m = 0
    for i in range(len(codes)):
        kind = table[KIND, codes[i] if codes[i] < LAST_CODE else LAST_CODE]
        # A space that carries a combining mark is part of a word.
        if kind < SPACE or gaps[i] == JOIN or gaps[i + 1] == JOIN:
            if opens[i] or n == 0:
                out[2, m] = n
                m += 1
            out[0, n], out[1, n] = i, i + 1
            n += 1
    out[2, m] = n
    return n, m


def token_units(docs: Sequence[Doc], *, text_rules: bool = False) -> Units:
    """The tokens of `docs`, in the sentences that are set. A line break parts the texts."""
    tokens = token_array(docs, [LENGTH, SPACY, SENT_START, IS_SPACE, ORTH])
    text = _joined_text(docs, tokens[:, 4], tokens[:, 1])
    codes = encode(text)
    arrays = np.empty((4, len(tokens) + 1), np.intp)
    n, m = _list_tokens(tokens, np.array([len(doc) for doc in docs], np.intp), arrays)
    gaps = find_gaps(text, codes) if text_rules else None
    starts, ends, bounds, positions = (
        arrays[0, :n],
        arrays[1, :n],
        arrays[2, : m + 1],
        arrays[3, :n],
    )
    units = Units(text, codes, starts, ends, bounds, gaps, None, docs, positions, are_tokens=True)
    return cap_sequences(units)


def _joined_text(docs: Sequence[Doc], orths: np.ndarray, spaces: np.ndarray) -> str:
    """`Doc.text` would make a `Token` for every word."""
    tokens, texts = zip(orths.tolist(), spaces.tolist(), strict=True), []
    for doc in docs:
        strings, own = doc.vocab.strings, islice(tokens, len(doc))
        texts.append("".join([strings[o] + " " if space else strings[o] for o, space in own]))
    return "\n".join(texts)


def string_units(strings: Sequence[str]) -> Units:
    """One sequence, with each string as a unit."""
    text = "".join(strings)
    edges = np.cumsum([0, *map(len, strings)], dtype=np.intp)
    return Units(text, encode(text), edges[:-1], edges[1:], np.array([0, len(strings)]))


def token_array(docs: Sequence[Doc], attributes: int | list[int]) -> np.ndarray:
    """`Doc.to_array` over all the tokens of several `Doc`s."""
    if len(docs) == 1:
        return docs[0].to_array(attributes)
    empty = np.zeros((0, *np.shape(attributes)), np.uint64)
    return np.concatenate([empty, *(doc.to_array(attributes) for doc in docs)])


def doc_slices(docs: Sequence[Doc]) -> Iterator[tuple[Doc, slice]]:
    """Each `Doc`, and its rows in a `token_array`."""
    start = 0
    for doc in docs:
        yield doc, slice(start, start := start + len(doc))


@kernel
def _list_tokens(tokens: np.ndarray, doc_lengths: np.ndarray, out: np.ndarray) -> tuple[int, int]:
    n = m = t = 0
    offset = np.intp(0)
    for doc_length in doc_lengths:
        opens = True
        for _ in range(doc_length):
            length = np.intp(tokens[t, 0])
            opens |= tokens[t, 2] == 1
            if not tokens[t, 3]:
                if opens:
                    out[2, m] = n
                    m += 1
                out[0, n], out[1, n], out[3, n] = offset, offset + length, t
                n += 1
                opens = False
            offset += length + np.intp(tokens[t, 1])
            t += 1
        offset += 1
    out[2, m] = n
    return n, m


def cap_sequences(units: Units, limit: int = MAX_SEQUENCE) -> Units:
    """Cut each overlong sequence, after punctuation if there is some near the limit."""
    if len(units.starts) <= limit:
        return units
    cuts = []
    for s in np.flatnonzero(np.diff(units.bounds) > limit):
        first, end = units.bounds[s : s + 2]
        while end - first > limit:
            places = np.arange(first + limit, first + limit // 2, -1)
            before = np.minimum(units.codes[units.ends[places - 1] - 1], LAST_CODE)
            merit = 2 * (character_table()[KIND, before] == PUNCTUATION)
            merit += units.starts[places] > units.ends[places - 1]
            if units.gaps is not None:
                merit[units.gaps[units.starts[places]] == JOIN] = -1
                if merit.max() < 0:  # Within one long URL or word, so look for its end.
                    places = np.arange(first + limit, min(first + _LONGEST_WORD, end))
                    merit = units.gaps[units.starts[places]] != JOIN
                    if not merit.any():
                        places += len(places)
            first = min(places[merit.argmax()], end)
            cuts.append(first)
    units.bounds = np.union1d(units.bounds, np.array(cuts, np.intp))
    return units
