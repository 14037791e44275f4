"""Packs a finished tagger as it stands in `pretrained/`: weights in half precision, a vocabulary and a card."""

import json
import shutil
import unicodedata
from collections.abc import Callable
from functools import partial
from pathlib import Path

from datasets import Dataset
from distillation import ENGLISH_TEACHER
from huggingface_hub import EvalResult, ModelCard, ModelCardData
from runs import main_score
from safetensors.torch import load_file, save_file
from stages import Result, Stage, Workshop
from tables import markdown

import charword
import corpora

_KEPT = ("tokenizer.json", "tokenizer_config.json", "tokenizer_tables.json", "config.json")
# They name code, which `push` writes afresh.
_DROPPED_KEYS = ("auto_map", "custom_pipelines")
_TRAINING_OPTIONS = ("freeze_lm", "feature_dropout", "input_dropout", "output_dropout")
_CORPORA = {"en": ("conll", "CoNLL-03 English"), "zh": ("msra", "MSRA")}
_LAST_STAGES = {"en": "student-en", "zh": "tagger-zh"}
_EXAMPLES = {"en": "Anna Lund flew from Oslo to see Manchester United.", "zh": "张伟从杭州来到北京大学读书。"}


def _pack(source: Path, target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    for name in _KEPT:
        content = json.loads((source / name).read_text(encoding="utf-8"))
        kept = {key: value for key, value in content.items() if key not in _DROPPED_KEYS}
        if name == "config.json":  # The defaults for fine-tuning it on a small corpus
            kept |= {option: getattr(charword.CharLMConfig(), option) for option in _TRAINING_OPTIONS}
        indent = 2 if "config" in name else None
        (target / name).write_text(json.dumps(kept, ensure_ascii=False, indent=indent) + "\n", encoding="utf-8")
    # The config still says float32, so loading widens them again.
    halves = {name: weight.half() for name, weight in load_file(source / "model.safetensors").items()}
    save_file(halves, target / "model.safetensors", {"format": "pt"})


def _bundle(shop: Workshop, language: str) -> Result:
    corpus, title = _CORPORA[language]
    _pack(shop.model(_LAST_STAGES[language]), folder := shop.model(shop.stage))
    tagger, (_, dev, test) = charword.load(folder), corpora.splits(shop, corpus)
    dev_f1, scores = main_score(charword.evaluate(tagger, dev)), charword.evaluate(tagger, test)
    results = [
        EvalResult("token-classification", corpus, title, name, round(scores[name], 4), dataset_split="test")
        for name in ("precision", "recall", "f1")
    ]
    found = ", ".join(f"{entity['word']} ({entity['entity_group']})" for entity in tagger(_EXAMPLES[language]))
    metadata = ModelCardData(
        language=language,
        license="other",
        license_name="research-use",
        library_name="transformers",
        pipeline_tag="token-classification",
        tags=["charword"],
        model_name=f"charword-{language}",
        eval_results=results,
        widget=[{"text": _EXAMPLES[language], "output": {"text": found}}],
    )
    ModelCard.from_template(
        metadata,
        str(Path(__file__).with_name("bundled_card.md")),
        name=language,
        corpus=title,
        teacher=ENGLISH_TEACHER,
        config=tagger.model.config,
        example=_EXAMPLES[language],
        found=found,
        dev_f1=dev_f1,
        scores={**scores["labels"], "All": scores},
        labelled=shop.result(f"labels-{language}"),
    ).save(folder / "README.md")
    return {"dev": dev_f1, "test": main_score(scores)}


def _respelt(corpus: Dataset, change: Callable[[str], str]) -> Dataset:
    return corpus.map(lambda row: {"tokens": list(map(change, row["tokens"]))}, features=corpus.features)


def _bundled_table(shop: Workshop) -> Result:
    """The models that are installed, which need not be this folder's."""
    (_, en_dev, en_test), (_, zh_dev, zh_test) = (corpora.splits(shop, corpus) for corpus, _ in _CORPORA.values())

    def f1(name: str, corpus: Dataset, precision: str = "fp32") -> str:
        return f"{main_score(charword.evaluate(charword.load(name, precision=precision), corpus)):.2f}"

    narrow = partial(unicodedata.normalize, "NFKC")
    ascii_digits = _respelt(zh_test, lambda token: narrow(token) if token.isdecimal() else token)
    rows = [
        *(
            [f"`{name}`", f"{_CORPORA[name][1]}, {precision}", f1(name, dev, precision), f1(name, test, precision)]
            for name, dev, test in (("en", en_dev, en_test), ("zh", zh_dev, zh_test))
            for precision in ("fp32", "int8")
        ),
        [
            "`en`",
            "As untokenised text",
            *(f"{100 * charword.evaluate('en', each)['raw_f1']:.2f}" for each in (en_dev, en_test)),
        ],
        ["`en`", "In capitals", "", f1("en", _respelt(en_test, str.upper))],
        ["`en`", "In lower case", "", f1("en", _respelt(en_test, str.lower))],
        ["`zh`", "With ASCII digits for full-width ones", "", f1("zh", ascii_digits)],
    ]
    return markdown(["Model", "Text", "Dev", "Test"], rows)


STAGES = {
    **{name: Stage(partial(_bundle, language=name), [_LAST_STAGES[name]]) for name in _CORPORA},
    "bundled-table": Stage(_bundled_table),
}
