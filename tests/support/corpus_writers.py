"""Writes documents in each layout as its own tools do, with none of charword's code.

A document is a list of sentences, and a sentence is its words and its spans over them, each before those inside it.
"""

import csv
import io
import json
import re
from itertools import accumulate, count

WORDS = ["Anna", "Lund", "left", "Oslo", "Zoë", "bank", "of", "the", "1999", ",", "#", "😀", "NA", "_", '"', "|"]
TYPES = ["PER", "LOC", "Org_unit"]


def random_document(chance, sentences=3):
    """Its first sentence names someone, as evidence of how the corpus counts."""

    def nested(start, end, depth):
        while depth and start < end:
            start += chance.randrange(3)
            stop = start + chance.randint(1, 4)
            if stop <= end and (depth == 3 or stop - start < end - first[depth]):
                yield start, stop, chance.choice(TYPES)
                first[depth - 1] = start
                yield from nested(start, stop, depth - 1)
            start = stop

    document, first = [(["Maria", "met", "Bo", "Berg", "today"], [(0, 1, "PER"), (2, 4, "PER")])], {}
    for _ in range(sentences):
        words = chance.choices(WORDS, k=chance.randint(2, 12))
        document.append((words, list(nested(0, len(words), 3))))
    return document


def joined(document):
    """The document as one sentence."""
    firsts = accumulate((len(words) for words, _ in document), initial=0)
    spans = [(a + first, b + first, label) for (_, spans), first in zip(document, firsts) for a, b, label in spans]  # noqa: B905
    return [word for words, _ in document for word in words], spans


def as_text(document):
    words, spans = joined(document)
    starts = list(accumulate((len(word) + 1 for word in words), initial=0))
    return " ".join(words), [(starts[start], starts[end] - 1, label) for start, end, label in spans]


def stacks(words, spans):
    """Each word's tags, the outermost first."""
    tags = [[] for _ in words]
    for start, end, label in spans:
        for index in range(start, end):
            tags[index].append(f"{'I' if index > start else 'B'}-{label}")
    return tags


def _rows(documents, row, header):
    return "".join(
        header
        + "".join(
            "".join(
                row(index, *pair) + "\n" for index, pair in enumerate(zip(words, stacks(words, spans), strict=True), 1)
            )
            + "\n"
            for words, spans in document
        )
        for document in documents
    )


def columns(documents):
    return _rows(documents, lambda _, word, tags: "\t".join([word, *tags, *"OOO"][:4]), "-DOCSTART-\tO\tO\tO\n\n")


def ragged(documents):
    return _rows(documents, lambda _, word, tags: " ".join([word, *(tags or ["O"])]), "-DOCSTART- O\n\n")


def stacked(documents):
    return _rows(documents, lambda index, word, tags: f"{index}\t{word}\t{'|'.join(tags) or 'O'}", "# newdoc\n")


def with_offsets(documents):
    def row(index, word, tags):
        start = next(places)
        return "\t".join(map(str, [word, start, start + len(word), *tags, *"OOO"][:6]))

    places = count(0, 7)
    return _rows(documents, row, "-DOCSTART-\n\n")


def _treebank_row(index, word, misc):
    return "\t".join([str(index), word, word, "X", "_", "_", "0", "root", "_", misc or "_"])


def conllu(documents):
    def row(index, word, tags):
        return _treebank_row(index, word, "SpaceAfter=No" + f"|NE={'|'.join(tags)}" * bool(tags))

    return _rows(documents, row, "# newdoc id = a\n")


def corefud(documents):
    lines, ids = [], count(1)
    for document in documents:
        lines += ["# newdoc", "# global.Entity = eid-etype-head"]
        for words, spans in document:
            marks = [""] * len(words)
            for start, end, label in spans:
                marks[start] += f"(e{(number := next(ids))}-{label}-1" + ")" * (end == start + 1)
                marks[end - 1] = f"e{number})" * (end > start + 1) + marks[end - 1]
            rows = enumerate(zip(words, marks, strict=True), 1)
            lines += [*(_treebank_row(index, word, mark and f"Entity={mark}") for index, (word, mark) in rows), ""]
    return "\n".join(lines)


def webanno(documents):
    lines = []
    for document in documents:
        lines += [
            "#FORMAT=WebAnno TSV 3.3",
            "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value",
            "",
        ]
        place, ids = 0, count(1)
        for number, (words, spans) in enumerate(document, 1):
            lines += ["", f"#Text={' '.join(words)}"]
            numbered = [(*span, next(ids)) for span in spans]
            for index, word in enumerate(words):
                over = [(label.replace("_", "\\_"), id) for start, end, label, id in numbered if start <= index < end]
                cells = ["|".join(f"*[{id}]" for _, id in over), "|".join(f"{label}[{id}]" for label, id in over)]
                end, token = place + len(word.encode("utf-16-le")) // 2, re.sub(r"([_|])", r"\\\1", word)
                lines.append(
                    "\t".join([f"{number}-{index + 1}", f"{place}-{end}", token, *(cell or "_" for cell in cells), ""])
                )
                place = end + 1
    return "\n".join(lines) + "\n"


def pubtator(documents):
    lines = []
    for number, document in enumerate(documents, 100):
        (title, _), (text, spans) = as_text(document[:1]), as_text(document)
        lines += [f"{number}|t|{title}", f"{number}|a|{text[len(title) + 1 :]}"]
        lines += [f"{number}\t{start}\t{end}\t{text[start:end]}\t{label}\tD01" for start, end, label in spans]
        lines += [f"{number}\tCID\tD01\tD02", ""]
    return "\n".join(lines)


def brat(documents):
    """All as one document: the `.ann`, and the `.txt`."""
    text, spans = as_text([sentence for document in documents for sentence in document])
    lines = [f"T{id}\t{label} {start} {end}\t{text[start:end]}\n" for id, (start, end, label) in enumerate(spans, 1)]
    return "".join(lines) + "R1\tNear Arg1:T1 Arg2:T2\n#1\tAnnotatorNotes T1\tsure\n", text + "\n"


def _regions(text, spans):
    return [{"start": start, "end": end, "text": text[start:end], "labels": [label]} for start, end, label in spans]


def label_studio(documents, field="annotations"):
    tasks = [
        {
            "data": {"text": text},
            field: [{"result": [{"type": "labels", "value": each} for each in _regions(text, spans)]}],
        }
        for text, spans in map(as_text, documents)
    ]
    return json.dumps(tasks, indent=1)


def label_studio_csv(documents):
    csv.writer(table := io.StringIO(), lineterminator="\n").writerows(
        [("annotation_id", "annotator", "id", "label", "text")]
        + [
            (id, 1, id, json.dumps(_regions(text, spans)), text)
            for id, (text, spans) in enumerate(map(as_text, documents), 1)
        ]
    )
    return table.getvalue()


def doccano(documents):
    return "".join(json.dumps({"text": text, "label": spans}) + "\n" for text, spans in map(as_text, documents))


def gliner(documents):
    records = [
        {"tokenized_text": words, "ner": [(start, end - 1, label) for start, end, label in spans]}
        for words, spans in map(joined, documents)
    ]
    return json.dumps(records)


def docbin(documents):
    from spacy.tokens import Doc, DocBin, Span
    from spacy.vocab import Vocab

    docs, vocabulary = DocBin(), Vocab()
    for document in documents:
        words, spans = joined(document)
        doc = Doc(vocabulary, words, sent_starts=[not index for each, _ in document for index in range(len(each))])
        doc.spans["sc"] = [Span(doc, *span) for span in spans]
        docs.add(doc)
    return docs.to_bytes()


def peoples_daily(documents):
    """Each span is a compound, whose type is its tag."""
    lines = []
    for article, document in enumerate(documents):
        for words, spans in document:
            pieces = [f"{word}/v" for word in words]
            for start, end, label in reversed(spans):
                pieces[start] = f"[{pieces[start]}"
                pieces[end - 1] += f"]{label.upper()}"
            lines.append("  ".join([f"{19980101 + article // 1000}-01-{article % 1000:03}-001/m", *pieces]))
    return "\n".join(lines) + "\n"


BY_SENTENCE = {
    "columns.tsv": columns,
    "ragged.txt": ragged,
    "stacked.txt": stacked,
    "offsets.txt": with_offsets,
    "misc.conllu": conllu,
    "corefud.conllu": corefud,
    "webanno.tsv": webanno,
    "peoples-daily.txt": peoples_daily,
    "train.spacy": docbin,
}
BY_DOCUMENT = {
    "pubtator.txt": pubtator,
    "label-studio.json": label_studio,
    "predictions.json": lambda documents: label_studio(documents, "predictions"),
    "label-studio.csv": label_studio_csv,
    "doccano.jsonl": doccano,
    "gliner.json": gliner,
}
WRITERS = {**BY_SENTENCE, **BY_DOCUMENT, "brat.ann": brat}


def write(folder, name, documents):
    content = WRITERS[name](documents)
    if name == "brat.ann":
        content, text = content
        (folder / "brat.txt").write_bytes(text.encode())
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name
