"""Static English word vectors from spaCy's `en_core_web_lg`: whole for the table, and compact for the bundled model."""

import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stages import Result, Stage, Workshop
from torch import nn
from typos import TYPO_RATES, with_typos

import corpora

FILE, LABELLED = "vectors.txt", "model-labelled.jsonl"
_COMPACT_SIZE, _COMPACT_WORDS = 16, 115_000
# Of words rarer than this, only those that may be names are kept.
_COMMON_WORDS = 30_000
_SENTENCES, _STEPS, _BATCH = 50_000, 3000, 512


def _vocabulary(shop: Workshop) -> Any:
    from spacy.vocab import Vocab

    return Vocab().from_disk(Path(corpora.source(shop, "vectors"), "vocab"))


def _write(shop: Workshop, words: list[str], vectors: Iterable[np.ndarray]) -> Result:
    with (shop.folder / FILE).open("w", encoding="utf-8") as file:
        for word, vector in zip(words, vectors, strict=True):
            print(word, *(f"{value:.5g}" for value in vector), file=file)
    return {"words": len(words)}


def _whole(shop: Workshop) -> Result:
    """Those of every word that is looked up. They stay frozen, so the rest of the table would go unused."""
    vocabulary = _vocabulary(shop)
    train, dev, test = (split["tokens"][:] for split in corpora.splits(shop, "conll"))
    words = set(chain(*train, *dev, *chain.from_iterable(with_typos(test, rate) for rate in TYPO_RATES)))
    found = sorted(filter(vocabulary.has_vector, {*words, *map(str.lower, words), *map(str.title, words)}))
    return _write(shop, found, map(vocabulary.get_vector, found))


def _tag_counts(labelled: Path) -> tuple[list[str], torch.Tensor]:
    """Each word, and how often each tag stands before it, on it and after it, [words, 3, tags]."""
    with labelled.open(encoding="utf-8") as file:
        rows = list(map(json.loads, islice(file, _SENTENCES)))
    tag_ids = {tag: index for index, tag in enumerate(sorted({"O"}.union(*(row["tags"] for row in rows))))}
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((3, len(tag_ids)), np.float32))
    for row in rows:
        tags = [tag_ids[tag] for tag in ("O", *row["tags"], "O")]
        for place, word in enumerate(row["tokens"]):
            counts[word][range(3), tags[place : place + 3]] += 1
    return list(counts), torch.from_numpy(np.stack(list(counts.values())))


def _may_be_name(word: str) -> bool:
    """A longer word in capitals is looked up with only its first."""
    return word.isalpha() and word[0].isupper() and (len(word) <= 4 or not word.isupper())


def _compact(shop: Workshop) -> Result:
    """A narrow layer learns to predict the teacher's tags around a word from its whole vector.

    It so keeps what bears on names, which the first principal components do not, and extends to words never labelled.
    """
    vocabulary = _vocabulary(shop)

    def whole(words: Iterable[str]) -> torch.Tensor:
        return nn.functional.normalize(torch.from_numpy(np.stack(list(map(vocabulary.get_vector, words))))) * 10

    words, counts = _tag_counts(shop.work / "labels-en" / LABELLED)
    inputs, totals = whole(words), counts.sum(2, keepdim=True)
    weights = totals[:, 0, 0].log1p() * inputs.any(1)
    torch.manual_seed(0)
    narrow = nn.Sequential(
        nn.Dropout(0.2), nn.Linear(inputs.shape[1], 512), nn.GELU(), nn.Dropout(0.3), nn.Linear(512, _COMPACT_SIZE)
    )
    network = nn.Sequential(narrow, nn.Linear(_COMPACT_SIZE, counts[0].numel()), nn.Unflatten(1, counts.shape[1:]))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=_STEPS)
    for rows in torch.multinomial(weights, _STEPS * _BATCH, replacement=True).split(_BATCH):
        nn.functional.cross_entropy(network(inputs[rows]).mT, (counts[rows] / totals[rows]).mT).backward()
        for step in (optimizer.step, schedule.step, optimizer.zero_grad):
            step()

    # The table's keys stand in the order of their frequency.
    ranked = enumerate(vocabulary.strings[key] for key in vocabulary.vectors.key2row)
    useful = (word for rank, word in ranked if rank < _COMMON_WORDS or _may_be_name(word))
    kept = list(islice((word for word in useful if word.isprintable() and " " not in word), _COMPACT_WORDS))
    with torch.no_grad():
        return _write(shop, kept, narrow.eval()(whole(kept)).numpy())


STAGES = {"vectors": Stage(_whole), "compact-vectors": Stage(_compact, ["labels-en"])}
