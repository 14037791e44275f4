"""Unfolds the JSON that holds its texts otherwise than as one object each."""

from collections.abc import Iterable, Iterator
from typing import Any

from .annotations import parse_spans
from .reading import Reading, Record, as_object


def plain_records(values: Iterable[tuple[int, Any]], reading: Reading) -> Iterator[Record]:
    for number, (line, value) in enumerate(values):
        if _is_pair(value):
            yield line, {"text": value[0], **value[1]}
        elif isinstance(pairs := as_object(value, line, reading).get("annotations"), list) and "classes" in value:
            # NER Annotator keeps a whole corpus in one object, with `null` for a text that was skipped.
            yield from plain_records(((line, pair) for pair in pairs if pair is not None), reading)
        elif isinstance(value.get("sentences"), list) and isinstance(value.get("ner"), list):
            yield from ((line, {**sentence, "document": number}) for sentence in _dygie(value, line, reading))
        else:
            yield line, value


def _is_pair(value: Any) -> bool:
    """As spaCy's training data was: `["Anna left", {"entities": [[0, 4, "PER"]]}]`."""
    return isinstance(value, list) and len(value) == 2 and isinstance(value[1], dict)


def _dygie(document: dict[str, Any], line: int, reading: Reading) -> Iterator[dict[str, Any]]:
    """Each sentence in GLiNER's form. In SciERC and the like, spans count the tokens of the whole document."""
    sentences, entities, first = document["sentences"], list(map(parse_spans, document["ner"])), 0
    if len(sentences) != len(entities) or None in entities or not all(isinstance(each, list) for each in sentences):
        raise reading.error(line, "expected a list of tokens in `sentences` for each list of spans in `ner`.")
    for tokens, spans in zip(sentences, entities, strict=True):
        yield {
            "tokenized_text": tokens,
            "ner": [(span.start - first, span.end - first, span.label) for span in spans or ()],
        }
        first += len(tokens)
