"""How well segmenters and lexicons cut text, and how fast."""

import time
from itertools import accumulate, pairwise

from bench import Bench
from inference_rows import bert_taggers, msra
from measure import timed

import charword
from charword.configuration.configuration_word_aligned import DEFAULT_SEGMENTERS
from charword.tokenization.segmenters.segmenter_adapters import Segmenter
from charword.tokenization.segmenters.word_sources import WordSources
from charword.tokenization.word_boundaries import locate_words

_DEV_SETS = {
    "Resume": "resume_ner/dev.char.bmes",
    "Weibo": "weibo_ner/weiboNER_2nd_conll.dev",
    "CLUENER": "cluener2020/dev.json.gz",
}


def _edges(segmenter: Segmenter, text: str) -> list[int]:
    return sorted({0, *locate_words(text, segmenter(text)), len(text)})


def _word_f1(first: Segmenter, second: Segmenter, texts: list[str]) -> float:
    ours, theirs = (
        {(row, *word) for row, text in enumerate(texts) for word in pairwise(_edges(segmenter, text))}
        for segmenter in (first, second)
    )
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def _rate(segmenter: Segmenter, texts: list[str]) -> float:
    """Characters a second, on texts that it has not cut before, since a lexicon caches its results."""
    start = time.perf_counter()
    for text in texts:
        list(segmenter(text))
    return sum(map(len, texts)) / (time.perf_counter() - start)


def segmenters(bench: Bench) -> None:
    """The share of dev entities with a word boundary at both edges."""
    sources = WordSources.create([*DEFAULT_SEGMENTERS, "thulac", *bench.options.lexicons], {})
    corpora = [charword.read_corpus(bench.data / file).to_list() for file in _DEV_SETS.values()]
    texts = ["".join(row["tokens"]) for corpus in corpora for row in corpus]
    columns = ["Source", *_DEV_SETS, "Word length", "Word F1 with jieba", "Word F1 with ICU", "Characters a second"]
    print(f"\n| {' | '.join(columns)} |")
    for name in sources.names:
        segmenter = sources.segmenter(name)
        rate, cells = _rate(segmenter, texts), []
        for corpus in corpora:
            agrees = []
            for row in corpus:
                edges = set(_edges(segmenter, "".join(row["tokens"])))
                places = list(accumulate(map(len, row["tokens"]), initial=0))
                agrees += [{places[span["start"]], places[span["end"]]} <= edges for span in row["spans"]]
            cells.append(f"{sum(agrees) / len(agrees):.1%}")
        cells.append(f"{sum(map(len, texts)) / sum(len(_edges(segmenter, text)) - 1 for text in texts):.2f}")
        cells += [f"{_word_f1(segmenter, sources.segmenter(other), texts):.2f}" for other in ("jieba", "icu")]
        print(f"| {name} | {' | '.join(cells)} | {rate:,.0f} |", flush=True)

    tagger, texts = charword.load(bert_taggers(bench)[1], precision="int8"), msra(bench)
    tagger(texts[:4])
    start = time.perf_counter()
    list(tagger.preprocess(texts))
    share = (time.perf_counter() - start) / timed(lambda: tagger(texts))[0]
    print(f"The default tokenizer takes {share:.1%} of the time of tagging in int8.", flush=True)


def lexicon(bench: Bench) -> None:
    """THULAC against its lexicon, on unseen text of the same kind and of another."""

    def sentences(file: str) -> list[str]:
        return ["".join(tokens) for tokens in charword.read_corpus(bench.data / file)["tokens"][:]]

    text, file = bench.folder / "msra-text.txt", bench.folder / "thulac.json"
    text.write_text("\n".join(sentences("msra_ner/msra_train_bio.gz")), "utf-8")
    distilled, thulac = (
        charword.distil_lexicon("thulac", text, file),
        WordSources.create(["thulac"], {}).segmenter("thulac"),
    )
    print(f"A lexicon from THULAC on MSRA's training text: {file.stat().st_size / 1e6:.1f} MB")
    for name, texts in (
        ("MSRA's test text", sentences("msra_ner/msra_test_bio.gz")),
        ("Weibo's dev text", sentences(_DEV_SETS["Weibo"])),
    ):
        speed_up = _rate(distilled, texts) / _rate(thulac, texts)
        print(f"On {name}: word F1 {_word_f1(distilled, thulac, texts):.3f}, {speed_up:.1f} times as fast", flush=True)
