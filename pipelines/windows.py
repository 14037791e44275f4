"""Cuts texts and pairs of any length into overlapping windows that a model can read."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import regex

from ..configuration.saved_format import TokenRole
from ..tokenization.given_words import GivenWords, Segmentations, with_segmentations
from ..tokenization.plain_text import Text
from .batching import chunked

# By default, a text of up to this many tokens is read whole if the model allows it, and a longer one in windows.
MAX_WHOLE_TOKENS = 2048
WINDOW_TOKENS = 512
# No vocabulary averages more than this, so a longer text is cut without first being tokenized whole.
_MAX_ITEMS_PER_TOKEN = 8
_ITEMS_PER_TOKENIZER_CALL = 20_000
_ACCENTS = regex.compile(r"\p{M}+")


class Window(NamedTuple):
    """The items `start` to `end` of a text, read with `context` more on each side. A text's windows tile it."""

    text: Text
    start: int
    end: int
    context: int = 0
    given: GivenWords | None = None

    @property
    def offset(self) -> int:
        """Where `content` begins in the text."""
        return max(self.start - self.context, 0)

    @property
    def content(self) -> Text:
        return self.text[self.offset : self.end + self.context]

    def split(self, share: float, overlap: float) -> list["Window"]:
        """Even windows that tile this one, each with at most that `share` of its content."""
        size = int(round(len(self.content) * share, 6))
        context, length = int(size * overlap / 2), self.end - self.start
        count = ceil(length / max(size - 2 * context, 1)) or 1
        edges = [self.start + length * index // count for index in range(count + 1)]
        return [Window(self.text, start, end, context, self.given) for start, end in pairwise(edges)]


Row = tuple[Window, ...]
"""What the model reads at once: a window of a text, or one of each text in a pair."""


class EncodedWindow(NamedTuple):
    row: Row
    inputs: dict[str, np.ndarray]
    """The model's inputs, each [tokens, ...]."""
    tokens: np.ndarray
    """[results], where the model's results are read: at the first token of each unit, or of each pre-split word."""
    spans: np.ndarray
    """[results, 2], the items of the whole text that each result covers."""
    is_last: bool
    follows: bool = False
    """Whether it comes from the same document as the window before, and so may be read with it."""

    @property
    def window(self) -> Window:
        """Of a pair, only the second text has results."""
        return self.row[-1]

    @property
    def num_tokens(self) -> int:
        return len(self.inputs["input_ids"])

    @property
    def unit_tokens(self) -> np.ndarray:
        """The first token of every unit, of which a pre-split word can have several."""
        roles = self.inputs["token_roles"]
        return np.flatnonzero((roles == TokenRole.WORD.value) | (roles == TokenRole.UNIT.value))

    @property
    def last_tokens(self) -> np.ndarray:
        """[results], where the units that begin at `tokens` end."""
        return _last_tokens(self.inputs["token_roles"], self.tokens)


def encode_windows(
    tokenizer: Any,
    texts: Iterable[Any],
    segmentations: Iterable[Segmentations | None] | None = None,
    *,
    pre_split: bool = False,
    max_length: int | None = None,
    stride: int | None = None,
    overlap: float = 1 / 6,
    truncation: bool | str = False,
) -> Iterator[EncodedWindow]:
    """The windows of `texts`, lazily and in order. Each text has at least one, and a tuple of raw texts is a pair.

    Args:
        max_length: The most tokens in a window.
        stride: About how many of them the next window repeats. By default it repeats the share `overlap`.
        truncation: The tokenizer's strategy, if a text's first window is to be its only one.
    """
    limit = min(tokenizer.model_max_length, max_length or MAX_WHOLE_TOKENS)
    size = min(limit, max_length or WINDOW_TOKENS) - tokenizer.num_special_tokens_to_add()
    longest, truncation = limit * _MAX_ITEMS_PER_TOKEN, truncation != "do_not_truncate" and truncation
    if size <= (stride or 1):
        raise ValueError(f"A window has room for {size} tokens. Raise `max_length`, or lower `stride`.")

    def encode(rows: list[Row], truncation: bool | str = False) -> Iterator[tuple[EncodedWindow, list[int]]]:
        options = {"truncation": truncation, "max_length": limit} if truncation else {}
        return _encode(tokenizer, rows, pre_split, options)

    def split(row: Row, lengths: Sequence[float]) -> list[Row]:
        """By `lengths` in tokens. Of a pair, a short text is repeated whole, and two long ones go side by side."""
        cuts = []
        for window, length in zip(row, lengths, strict=True):
            room = max(size - (sum(lengths) - length), size // 2)
            shared = overlap if stride is None else stride / room
            if shared >= 1:
                raise ValueError(f"Beside the other text, a window has room for {room:.0f} tokens. Lower `stride`.")
            cuts.append(window.split(room / length, shared) if length > room else [window])
        count = max(map(len, cuts))
        return [tuple(cut[index * len(cut) // count] for cut in cuts) for index in range(count)]

    def first_guess(row: Row) -> list[Row]:
        """A huge text's length in tokens is estimated from its beginning."""
        if truncation or all(window.end <= longest for window in row):
            return [row]
        [(_, lengths)] = encode([tuple(window._replace(end=min(window.end, longest)) for window in row)])
        rates = [min(max(longest // max(length, 1), 1), _MAX_ITEMS_PER_TOKEN) for length in lengths]
        estimates = zip(row, lengths, rates, strict=True)
        return split(row, [length if each.end <= longest else each.end / rate for each, length, rate in estimates])

    def fit(rows: list[Row]) -> Iterator[EncodedWindow]:
        for encoded, lengths in encode(rows, truncation):
            if encoded.num_tokens <= limit:
                yield encoded
            # Words are halved. By an estimate, one huge word would cost the others their context.
            elif (parts := split(encoded.row, [2 * size] if pre_split else lengths)) != [encoded.row]:
                yield from fit(parts)
            else:  # One pre-split word fills the window. It needs one result, which its beginning gives.
                yield next(encode(parts, truncation=True))[0]

    wholes = (_whole(text, given, pre_split) for text, given in with_segmentations(texts, segmentations))
    guesses = (row for whole in wholes for row in first_guess(whole))
    for rows in chunked(guesses, _ITEMS_PER_TOKENIZER_CALL, lambda row: sum(each.end - each.start + 1 for each in row)):
        yield from fit(rows)


def without_repeats(windows: Iterable[EncodedWindow]) -> Iterator[EncodedWindow]:
    """Leaves each unit's result to the window in which the unit begins, where it has context on both sides."""
    windows = iter(windows)
    for first in windows:  # Of each text
        held = first if first.is_last else _only(first, first.spans[:, 0] < first.window.end)
        while not held.is_last:
            following = next(windows)
            starts, ends = following.spans.T
            is_own = (ends > following.window.start) & (starts < following.window.end)
            if len(held.spans):  # A unit across the seam is seen from both sides, and takes the further end.
                is_repeat = is_own & (starts < held.spans[-1, 1])
                held.spans[-1, 1] = ends[is_repeat].max(initial=held.spans[-1, 1])
                is_own &= ~is_repeat
            if is_own.any():
                yield held
                held = _only(following, is_own)
            else:  # No unit begins there, so the model need not read it.
                held = held._replace(is_last=following.is_last)
        yield held


def in_documents(windows: Iterable[EncodedWindow], documents: Iterable[Hashable]) -> Iterator[EncodedWindow]:
    """Marks which windows follow one of their own document. `documents` has that of each text."""
    documents, previous = iter(documents), object()
    for window in windows:
        if window.window.start == 0:
            window = window._replace(follows=previous == (previous := next(documents)))
        yield window


def _only(encoded: EncodedWindow, kept: np.ndarray) -> EncodedWindow:
    return encoded._replace(tokens=encoded.tokens[kept], spans=encoded.spans[kept])


def _whole(item: Any, segmentations: Segmentations | None, pre_split: bool) -> Row:
    if pre_split or isinstance(item, str):
        return (Window(item, 0, len(item), given=GivenWords(item, segmentations) if segmentations else None),)
    given = GivenWords("".join(item), segmentations) if segmentations else None
    places = zip(item, pairwise(accumulate(map(len, item), initial=0)), strict=True)
    return tuple(Window(text, 0, len(text), 0, given and GivenWords(text, given.within(*at))) for text, at in places)


def _segmentations(row: Row) -> Segmentations | None:
    parts = [each.given.within(each.offset, each.end + each.context) for each in row if each.given]
    return {name: [word for part in parts for word in part[name]] for name in parts[0]} if parts else None


def _encode(
    tokenizer: Any, rows: list[Row], pre_split: bool, options: dict[str, Any]
) -> Iterator[tuple[EncodedWindow, list[int]]]:
    """Each row, with the number of tokens in each of its texts. Special tokens count as the last text's."""
    if any(row[0].given for row in rows):
        options["segmentations"] = list(map(_segmentations, rows))
    contents = [(row[0].content, row[1].content) if row[1:] else row[0].content for row in rows]
    batch = tokenizer(
        contents, is_split_into_words=pre_split, return_offsets_mapping=not pre_split, verbose=False, **options
    )
    for index, row in enumerate(rows):
        inputs = {name: np.array(batch[name][index], dtype=np.int32) for name in tokenizer.model_input_names}
        roles = inputs["token_roles"]
        tokens, lengths = np.flatnonzero(roles == TokenRole.WORD.value), [len(roles)]
        if row[1:]:
            in_first = np.equal(batch.sequence_ids(index), 0)
            tokens, lengths = tokens[~in_first[tokens]], [int(in_first.sum()), int((~in_first).sum())]
        if pre_split:
            word_ids = batch.word_ids(index)
            places = [(word_ids[token], word_ids[token] + 1) for token in tokens.tolist()]
        else:
            offsets = batch["offset_mapping"][index]
            edges = zip(tokens.tolist(), _last_tokens(roles, tokens).tolist(), strict=True)
            places = _with_accents([(offsets[a][0], offsets[b][1]) for a, b in edges], str(row[-1].content))
        spans = np.array(places, dtype=np.int64).reshape(-1, 2) + row[-1].offset
        yield EncodedWindow(row, inputs, tokens, spans, all(each.end == len(each.text) for each in row)), lengths


def _last_tokens(roles: np.ndarray, first_tokens: np.ndarray) -> np.ndarray:
    not_pieces = np.append(np.flatnonzero(roles != TokenRole.PIECE.value), len(roles))
    return not_pieces[not_pieces.searchsorted(first_tokens) + 1] - 1


def _with_accents(spans: list[tuple[int, int]], text: str) -> list[tuple[int, int]]:
    """A tokenizer that composes a letter and its accent, or strips the accent, points at the letter alone."""
    accent_ends = {} if text.isascii() else dict(found.span() for found in _ACCENTS.finditer(text))
    if not accent_ends:
        return spans
    next_starts = [*(start for start, _ in spans[1:]), len(text)]
    return [
        (start, max(end, min(accent_ends.get(end, end), limit)))
        for (start, end), limit in zip(spans, next_starts, strict=False)
    ]
