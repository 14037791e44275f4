"""Makes a lexicon from a segmenter's words, or from a list of words."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from tqdm.auto import tqdm

from ..corpora.hub_datasets import Data, data_items
from ..corpora.lm_text import text_lines
from ..corpora.reading import ReadOptions
from ..corpora.segmentation_files import Files, SegmentationFiles
from ..corpora.text_files import InputError, TextFile
from ..inference.loading import Location
from ..tokenization.segmenters.lexicon import Lexicon
from ..tokenization.segmenters.segmenter_adapters import Segmenter
from ..tokenization.segmenters.word_sources import WordSources, names_file
from ..tokenization.word_boundaries import cut_with

logger = logging.getLogger(__name__)

_COUNT = re.compile(r"\d+(\.\d*)?")


def distil_lexicon(
    segmenter: str | Segmenter | None = None,
    text: Data = (),
    output: Location | None = None,
    *,
    words: Location | None = None,
    segmentations: Files | None = None,
    max_words: int = 200_000,
    read_options: ReadOptions | None = None,
) -> Lexicon:
    """Count the words that `segmenter`, a name or a function, finds in `text`, and save their lexicon as `output`.

    Args:
        text: Files, folders or datasets of plain text. A few million characters are enough.
        words: A list of words to add, or to use alone. Each line has a word, and perhaps its count.
        segmentations: In the place of `text`, files with the words that the segmenter of that name gave elsewhere.
        max_words: How many of the commonest words are kept.
    """
    options = read_options or ReadOptions()
    texts = data_items(text)
    if (segmenter is None) == bool(texts or segmentations) or (segmenter is None and words is None):
        raise ValueError("Give --segmenter with --text or --segmentations, or give --words.")
    if output is not None:
        if Path(output).exists():
            raise FileExistsError(f"{output} already exists. Choose another output file, or remove it.")
        Path(output).parent.mkdir(parents=True, exist_ok=True)

    counts = read_word_counts(words, options.encoding) if words is not None else Counter()
    if segmentations:
        counts.update(_given_words(str(segmenter), SegmentationFiles(segmentations)))
    if texts and segmenter is not None:
        counts.update(_found_words(segmenter, text_lines(texts, options, "train")))
    lexicon = Lexicon.from_counts(counts, max_words=max_words)
    if output is not None:
        Path(output).write_text(json.dumps(lexicon.to_dict(), ensure_ascii=False, separators=(",", ":")), "utf-8")
        logger.info("Saved a lexicon of %s words in %s", f"{len(lexicon):,}", output)
    return lexicon


def read_word_counts(file: Location, encoding: str | None = None) -> Counter[str]:
    """A word on each line, and perhaps its count, as in jieba's dictionaries. Anything further is left aside."""
    counts: Counter[str] = Counter()
    for line in TextFile(file, encoding).lines():
        if line.strip():
            cells = re.sub(r"(?<=\D),(?=\d+$)", " ", line.strip()).split()  # A comma can also be part of a word.
            count = next(filter(_COUNT.fullmatch, cells[1:]), 1)
            counts[cells[0]] += max(round(float(count)), 1)
    if not counts:
        raise InputError(file, None, "holds no words.")
    return counts


def word_list_lexicons(segmenters: Iterable[Location], encoding: str | None) -> dict[str, Lexicon]:
    """The lexicons of those `segmenters` that are lists of words. A lexicon's own file is JSON."""
    lists = [Path(name) for name in segmenters if names_file(name) and not _is_json(name, encoding)]
    return {file.name: Lexicon.from_counts(read_word_counts(file, encoding)) for file in lists}


def _is_json(file: Location, encoding: str | None) -> bool:
    return next(TextFile(file, encoding).wrapped_lines(100), "").lstrip().startswith("{")


def _given_words(name: str, files: SegmentationFiles) -> Iterator[str]:
    if name not in files.names:
        raise ValueError(f"The segmentations are from {', '.join(files.names)}, and not from {name!r}.")
    return (word for record in files.records for word in record[name])


def _found_words(segmenter: str | Segmenter, lines: Iterable[str]) -> Iterator[str]:
    """As they stand in the text, since that is what the lexicon will meet."""
    if isinstance(segmenter, str):
        sources = WordSources.create([segmenter], {})
        segmenter = sources.segmenter(sources.names[0])
    for line in tqdm(lines, "Segmenting", leave=False, unit=" lines", disable=None):
        yield from cut_with(segmenter, line)
