"""Sentences that share a row are grouped, read and handed back without loss."""

from itertools import pairwise

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

import charword
from charword.configuration.documents import Span, in_layers
from charword.corpora.neighbours import related_rows
from charword.modeling.ragged import length_mask
from charword.modeling.sentences import Sentences
from charword.pipelines.context import in_one_row, neighbours
from charword.pipelines.highlighting import highlighted
from charword.pipelines.windows import EncodedWindow, encode_windows

SPANS = st.sets(
    st.builds(lambda a, n, x: Span(a, a + n, x), st.integers(0, 9), st.integers(1, 5), st.sampled_from("AB"))
)


@given(st.lists(st.tuples(st.integers(1, 30), st.booleans())), st.integers(1, 40))
def test_runs_keep_the_order_the_limit_and_the_documents(sizes, limit):
    windows = [
        EncodedWindow((), {"input_ids": range(size)}, at, None, True, follows)
        for at, (size, follows) in enumerate(sizes)
    ]
    runs = list(neighbours(windows, limit))
    assert [window for run in runs for window in run] == windows
    assert all(len(run) == 1 or sum(window.num_tokens for window in run) <= limit for run in runs)
    assert all(window.follows for run in runs for window in run[1:])
    if all(window.follows for window in windows) and sum(window.num_tokens for window in windows) <= limit:
        assert len(runs) <= 1


@given(st.lists(st.lists(st.integers(1, 4), min_size=1, max_size=4), min_size=1, max_size=4))
def test_sentences_split_as_a_loop_would_and_join_again(rows):
    totals = torch.tensor(list(map(sum, rows)))
    mask = length_mask(totals, int(totals.max()))
    values, begins, expected = torch.arange(mask.numel()).view_as(mask), torch.zeros_like(mask), []
    for row, lengths in enumerate(rows):
        for start, end in pairwise(np.cumsum([0, *lengths])):
            begins[row, start] = True
            expected.append(values[row, start:end].tolist())
    sentences = Sentences(begins, mask)
    split = sentences.split(values)
    assert [each[:length].tolist() for each, length in zip(split, sentences.lengths, strict=True)] == expected
    assert sentences.join(split)[mask].equal(values[mask])


def test_a_shared_row_is_what_the_tokenizer_gives_for_a_pair(word_aligned):
    tokenizer, texts = charword.load(word_aligned).tokenizer, ["王芳在北京大学", "我今天读书"]
    row, pair = in_one_row([each.inputs for each in encode_windows(tokenizer, texts)], tokenizer), tokenizer(*texts)
    assert all(row[name].tolist() == pair[name] for name in ("input_ids", "token_roles", "segmenter_word_ids"))


@given(SPANS)
def test_layers_hold_every_span_and_none_overlap(spans):
    layers = list(in_layers(spans))
    assert sorted(span for layer in layers for span in layer) == sorted(spans)
    assert all(first.end <= second.start for layer in layers for first, second in pairwise(layer))


@given(SPANS)
def test_highlighting_marks_each_character_once_for_each_of_its_entities(spans):
    text = "abcdefghijklmn"
    entities = [{"start": start, "end": end, "entity_group": "", "score": 1} for start, end, _ in spans]
    marked = highlighted(text, entities, "[{word}]".format)
    depths = [marked[:at].count("[") - marked[:at].count("]") for at, letter in enumerate(marked) if letter.isalpha()]
    assert depths == [sum(start <= at < end for start, end, _ in spans) for at in range(len(text))]


def test_running_text_is_told_from_shuffled(real_data):
    german = charword.read_corpus(real_data / "conll2003_de/dev.txt.gz").map(lambda _: {"document": 0})
    assert related_rows(german) and not related_rows(german.shuffle(0))
