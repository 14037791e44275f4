"""Small invented corpora, which tiny models learn in seconds."""

import json
import random
import string

from charword.configuration.documents import Span
from charword.configuration.tag_schemes import spans_from_tags, tags_from_spans

CHINESE = {
    "PER": ["王芳", "李明", "张三丰", "陈小红", "Anna"],
    "LOC": ["杭州", "上海", "黑龙江", "西安"],
    "ORG": ["北京大学", "人民银行", "IBM公司"],
    "O": ["在", "去了", "喜欢", "和", "读书", "我", "今天", "2023年", "，", "工作", "。"],
}
ENGLISH = {
    "PER": ["Anna", "Anna Lund", "Johansson", "Peter Smithson", "Zoë"],
    "LOC": ["Oslo", "New York", "Bergen", "U.S."],
    "O": ["left", "visited", "and", "the", "in", "today", ",", "likes", "met", "."],
}
HAN = sorted({character for words in CHINESE.values() for word in words for character in word if ord(character) > 127})
WORD_PIECES = [
    "anna",
    "lund",
    "johan",
    "##sson",
    "smith",
    "##son",
    "os",
    "##lo",
    "berg",
    "##en",
    "new",
    "york",
    "peter",
]
WORD_PIECES += ["zoë", "2023", "bei", "##jing", *(word for word in ENGLISH["O"] if len(word) > 1)]
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *HAN, *string.ascii_lowercase, *string.digits]
VOCABULARY += [*string.punctuation, *WORD_PIECES]


def sentences(lexicon, split, count, seed):
    """Tokens and BIO tags. `split` turns a phrase into tokens."""
    chance = random.Random(seed)
    kinds = [kind for kind in lexicon if kind != "O"]
    for _ in range(count):
        tokens, spans = [], []
        for _ in range(chance.randint(2, 10)):
            kind = "O" if (spans and spans[-1].end == len(tokens)) or chance.random() < 0.55 else chance.choice(kinds)
            phrase = split(chance.choice(lexicon[kind]))
            if kind != "O":
                spans.append(Span(len(tokens), len(tokens) + len(phrase), kind))
            tokens += phrase
        yield tokens, tags_from_spans(spans, len(tokens))


def chinese(count, seed=0):
    return list(sentences(CHINESE, list, count, seed))


def english(count, seed=0):
    return list(sentences(ENGLISH, str.split, count, seed))


def nested(count, seed=0):
    """Records with spans over words, in which a university's name holds a town's."""
    chance = random.Random(seed)
    for tokens, tags in english(count, seed):
        spans, town = [list(span) for span in spans_from_tags(tags)], chance.choice(ENGLISH["LOC"]).split()
        if chance.random() < 0.6:
            start = len(tokens) + 1
            tokens = [*tokens, "in", *town, "University"]
            spans += [[start, len(tokens), "ORG"], [start, len(tokens) - 1, "LOC"]]
        yield {"tokens": tokens, "spans": [dict(zip(("start", "end", "label"), each, strict=True)) for each in spans]}


def write_stories(path, count, seed=0):
    """Documents in which only the other sentence tells whether Paris is a person or a place."""
    chance, lines = random.Random(seed), []
    for _ in range(count):
        kind, verb = chance.choice([("PER", "likes"), ("LOC", "visited")])
        lines += [f"-DOCSTART- O\n\nAnna B-PER\n{verb} O\nParis B-{kind}\n. O\n", f"Paris B-{kind}\ntoday O\n. O\n"]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def reviews(count, seed=0):
    """Texts whose class says whether they name a person."""
    return [
        {"text": "".join(tokens), "label": "someone" if "B-PER" in tags else "nobody"}
        for tokens, tags in chinese(count, seed)
    ]


def questions(count, seed=0):
    """Each context has one place, which is the answer, and some are longer than a tiny encoder reads."""
    chance = random.Random(seed)
    for _ in range(count):
        before, after = ("".join(chance.choices(CHINESE["O"], k=chance.choice([1, 3, 5, 30]))) for _ in range(2))
        place = chance.choice(CHINESE["LOC"])
        answers = {"text": [place], "answer_start": [len(before)]}
        yield {"question": "我在?", "context": before + place + after, "answers": answers}


def write_records(path, records):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), encoding="utf-8")
    return path


def write_columns(path, corpus):
    lines = ("".join(f"{token} {tag}\n" for token, tag in zip(*sentence, strict=True)) for sentence in corpus)
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def write_text(path, corpus, delimiter=" "):
    path.write_text("".join(delimiter.join(tokens) + "\n" for tokens, _ in corpus), encoding="utf-8")
    return path


def found(entities):
    return [(entity["entity_group"], entity["start"], entity["end"]) for entity in entities]


def rounded(results):
    return json.loads(json.dumps(results), parse_float=lambda number: round(float(number), 3))
