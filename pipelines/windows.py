"""Cuts texts of any length into overlapping windows that a model can read."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import regex

from ..configuration.saved_format import TokenRole
from ..tokenization.given_words import GivenWords, Segmentations, with_segmentations
from ..tokenization.plain_text import Text
from .batching import chunked

# A text of up to this many tokens is read whole, if the model allows it.
MAX_WHOLE_TOKENS = 2048
# A longer one is read in windows of about this size, with this share of context on each side.
WINDOW_TOKENS = 512
CONTEXT_SHARE = 1 / 12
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

    @property
    def segmentations(self) -> Segmentations | None:
        return self.given.within(self.offset, self.end + self.context) if self.given else None

    def split(self, size: int) -> list["Window"]:
        """Even windows of at most `size` items, context included, that tile this one."""
        context = int(size * CONTEXT_SHARE)
        length = self.end - self.start
        count = ceil(length / max(size - 2 * context, 1))
        edges = [self.start + length * index // count for index in range(count + 1)]
        return [Window(self.text, start, end, context, self.given) for start, end in pairwise(edges)]


class EncodedWindow(NamedTuple):
    window: Window
    inputs: dict[str, np.ndarray]
    """The model's inputs, each [tokens, ...]."""
    tokens: np.ndarray
    """[results], where the model's results are read: at the first token of each unit, or of each pre-split word."""
    spans: np.ndarray
    """[results, 2], the items of the whole text that each result covers."""

    @property
    def num_tokens(self) -> int:
        return len(self.inputs["input_ids"])

    @property
    def unit_tokens(self) -> np.ndarray:
        """The first token of every unit, of which a pre-split word can have several."""
        roles = self.inputs["token_roles"]
        return np.flatnonzero((roles == TokenRole.WORD) | (roles == TokenRole.UNIT))


def encode_windows(
    tokenizer: Any,
    texts: Iterable[Text],
    segmentations: Iterable[Segmentations | None] | None = None,
    *,
    pre_split: bool,
) -> Iterator[EncodedWindow]:
    """The windows of `texts`, lazily and in order. Every text has at least one, and its last ends where it does."""
    limit = min(tokenizer.model_max_length, MAX_WHOLE_TOKENS)
    room = min(limit, WINDOW_TOKENS) - tokenizer.num_special_tokens_to_add()

    def first_guess(text: Text, given: Segmentations | None) -> list[Window]:
        whole = Window(text, 0, len(text), given=GivenWords(text, given) if given else None)
        return [whole] if len(text) <= limit * _MAX_ITEMS_PER_TOKEN else whole.split(room)

    def fit(windows: list[Window]) -> Iterator[EncodedWindow]:
        for encoded in _encode(tokenizer, windows, pre_split):
            window = encoded.window
            if encoded.num_tokens <= limit:
                yield encoded
            elif len(window.content) > 1:
                # Words differ too much in length for an estimate: one huge word would cost the others their context.
                share = 0.5 if pre_split else room / encoded.num_tokens
                yield from fit(window.split(max(int(len(window.content) * share), 1)))
            else:  # One pre-split word fills the window. It needs one result, which its beginning gives.
                yield from _encode(tokenizer, [window], pre_split, truncation=True, max_length=limit)

    guesses = (
        window for text, given in with_segmentations(texts, segmentations) for window in first_guess(text, given)
    )
    for windows in chunked(guesses, _ITEMS_PER_TOKENIZER_CALL, lambda window: window.end - window.start + 1):
        yield from fit(windows)


def _encode(tokenizer: Any, windows: list[Window], pre_split: bool, **options: Any) -> Iterator[EncodedWindow]:
    if any(window.given for window in windows):
        options["segmentations"] = [window.segmentations for window in windows]
    batch = tokenizer(
        [window.content for window in windows],
        is_split_into_words=pre_split,
        return_offsets_mapping=not pre_split,
        verbose=False,
        **options,
    )
    for row, window in enumerate(windows):
        inputs = {name: np.array(batch[name][row], dtype=np.int32) for name in tokenizer.model_input_names}
        roles = inputs["token_roles"]
        tokens = np.flatnonzero(roles == TokenRole.WORD)
        if pre_split:
            word_ids = batch.word_ids(row)
            spans = np.array([word_ids[token] for token in tokens.tolist()], dtype=np.int64)[:, None] + [0, 1]
        else:
            offsets = batch["offset_mapping"][row]
            not_pieces = np.append(np.flatnonzero(roles != TokenRole.PIECE), len(roles))
            last_tokens = not_pieces[np.searchsorted(not_pieces, tokens) + 1] - 1
            edges = zip(tokens.tolist(), last_tokens.tolist(), strict=True)
            places = [(offsets[first][0], offsets[last][1]) for first, last in edges]
            spans = np.array(_with_accents(places, str(window.content)), dtype=np.int64)
        yield EncodedWindow(window, inputs, tokens, spans.reshape(-1, 2) + window.offset)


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
