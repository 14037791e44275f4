"""Publish, use and fine-tune where charword cannot be imported, and load the result in a third process."""

import datasets
import torch
import toy
import transformers
from other_process import python, without_charword

import charword
from charword.inference.loading import load_pretrained

CHINESE, ENGLISH = "王芳在北京大学读书", "Anna Lund visited New York"


def one_type(corpus):
    return [(tokens, [tag if tag == "O" else f"{tag[0]}-NAME" for tag in tags]) for tokens, tags in corpus]


def test_round_trip(hub, word_aligned, word_aligned_crf, char_tagger, lm, tmp_path):
    zh, en = one_type(toy.chinese(200)), one_type(toy.english(200))
    taggers = {
        "softmax": (word_aligned, CHINESE, zh),
        "crf": (word_aligned_crf, CHINESE, zh),
        "char": (char_tagger, ENGLISH, en),
    }
    folders = {f"me/{name}": str(folder) for name, (folder, _, _) in taggers.items()} | {"me/lm": str(lm)}
    push = f"from charword.scripts.main import main\nfor r, f in {folders}.items(): assert main(['push', f, r]) == 0"
    python(hub, tmp_path / "first", "-c", push)
    assert hub.private == dict.fromkeys(folders, True) and hub.commits == dict.fromkeys(folders, 1)
    assert all(
        name.endswith((".py", ".json", ".safetensors", ".md", ".svg", ".txt")) and "/" not in name
        for files in hub.files.values()
        for name in files
    )

    assert all(f"\nMODEL = '{repo}'\n".encode() in files["README.md"] for repo, files in hub.files.items())

    jobs = [("use_tagger", f"me/{name}", text, corpus, tmp_path / name) for name, (_, text, corpus) in taggers.items()]
    jobs.append(("use_lm", "me/lm", "Anna visited New", en, tmp_path / "lm"))
    *published, published_lm = without_charword(hub, tmp_path / "second", jobs)
    assert published_lm["words"] == ["Anna", "visited", "New"] and published_lm["generated"].endswith("York")

    halves = load_pretrained(char_tagger)[0]
    halves.load_state_dict({name: torch.full_like(value, 0.5) for name, value in halves.state_dict().items()})
    halves.save_pretrained(tmp_path / "halves")
    saves = ("final", "checkpoint-80")
    jobs = [("use_tagger", tmp_path / name / save, text) for save in saves for name, (_, text, _) in taggers.items()]
    jobs += [("use_tagger", next(word_aligned_crf.glob("checkpoint-*")), CHINESE)]
    jobs += [("use_lm", tmp_path / "lm/checkpoint-2", "Anna visited New"), ("distinct_weights", tmp_path / "halves")]
    *tuned, our_checkpoint, tuned_lm, weights = without_charword(hub, tmp_path / "third", jobs, HF_HUB_OFFLINE="1")
    assert (tuned_lm, weights, our_checkpoint["pipeline"]) == (published_lm, [0.5], "TaggingPipeline")

    assert tuned[:3] == tuned[3:]
    for (name, (folder, text, _)), before, after in zip(taggers.items(), published, tuned, strict=False):
        expected = list(map(list, toy.found(charword.load(folder)(text))))
        assert len(expected) == 2 and before["spans"] == before["stock spans"] == expected
        assert after["spans"] == after["stock spans"] == [["NAME", start, end] for _, start, end in expected]
        assert before["pipeline"] == after["pipeline"] == "TaggingPipeline"
        assert before["frozen"] == after["frozen"] and bool(after["frozen"]) == (name == "char")
        assert toy.found(charword.load(tmp_path / name / "final")(text)) == list(map(tuple, after["spans"]))


def test_classifiers_answerers_and_lexicons_need_only_torch_and_transformers(
    hub, classifier, answerer, word_aligned_crf, files, tmp_path
):
    question = next(toy.questions(1, seed=5))
    uses = {
        "text-classification": (classifier, [CHINESE, {"text": "我今天", "text_pair": "读书"}]),
        "question-answering": (answerer, [{"question": question["question"], "context": question["context"]}]),
        "token-classification": (word_aligned_crf, [CHINESE]),
    }
    expected = {}
    for task, (folder, inputs) in uses.items():
        model, tokenizer = load_pretrained(folder)
        for name in ("jieba", "icu"):
            tokenizer.use_lexicon(name, charword.distil_lexicon(name, files / "zh.txt"))
        model.save_pretrained(tmp_path / task)
        tokenizer.save_pretrained(tmp_path / task)
        expected[task] = charword.load(tmp_path / task)(inputs)
    push = f"import charword\nfor task in {list(uses)}: charword.push('../' + task, 'me/' + task)"
    python(hub, tmp_path / "first", "-c", push)

    missing, heads = ("rjieba", "icu4py", "datasets", "evaluate"), list(uses)[:2]
    jobs = [
        ("use_head", task, f"me/{task}", inputs, task in heads and f"../{task}-tuned")
        for task, (_, inputs) in uses.items()
    ]
    published = without_charword(hub, tmp_path / "second", jobs, *missing)
    assert [use["pipeline"] for use in published] == ["ClassificationPipeline", "AnsweringPipeline", "TaggingPipeline"]
    assert [use["result"] for use in published] == list(expected.values())
    assert expected["question-answering"][0]["answer"] == question["answers"]["text"][0]

    jobs = [("use_head", task, f"../{task}-tuned/checkpoint-2", uses[task][1]) for task in heads]
    for task, tuned in zip(
        heads, without_charword(hub, tmp_path / "third", jobs, *missing, HF_HUB_OFFLINE="1"), strict=True
    ):
        assert tuned["result"] != expected[task]
        assert tuned["result"] == charword.load(tmp_path / f"{task}-tuned/checkpoint-2")(uses[task][1])


def test_ner_is_token_classification_with_and_without_charword(hub, word_aligned_crf, char_tagger, tmp_path):
    # Longer than the encoder reads, so that the stock class would lose the last names.
    texts = {word_aligned_crf: f"{CHINESE}，" * 12, char_tagger: f"{ENGLISH}\nOslo"}
    jobs = [("use_task", task, *use) for use in texts.items() for task in ("token-classification", "ner")]
    results = without_charword(hub, tmp_path / "home", jobs, HF_HUB_OFFLINE="1")
    for (_, task, folder, text), remote in zip(jobs, results, strict=True):
        expected = charword.load(folder)(text)
        assert len(expected) == {word_aligned_crf: 24, char_tagger: 3}[folder]
        assert remote == {"pipeline": "TaggingPipeline", "task": "token-classification", "result": expected}
        assert transformers.pipeline(task, str(folder), trust_remote_code=True)(text) == expected
        assert charword.load(folder, task=task)(text) == expected


def test_a_pipeline_needs_no_task(word_aligned_crf):
    tagger = transformers.pipeline(model=str(word_aligned_crf), trust_remote_code=True)
    assert [entity["word"] for entity in tagger(CHINESE)] == ["王芳", "北京大学"]


def test_a_hub_dataset_is_read_by_its_id_revision_and_split(hub, tmp_path):
    names = datasets.List(datasets.ClassLabel(names=["O", "B-LOC"]))
    hub.files["me/places"], hub.commits["me/places"] = {}, 1
    for split, tokens in (("train", ["in", "Oslo"]), ("test", ["to", "Bergen"])):
        dataset = datasets.Dataset.from_dict({"tokens": [tokens], "ner_tags": [[0, 1]]}).cast_column("ner_tags", names)
        dataset.to_parquet(tmp_path / "split.parquet")
        hub.files["me/places"][f"{split}.parquet"] = (tmp_path / "split.parquet").read_bytes()
    hub.files["me/old"], hub.commits["me/old"] = {"train.parquet": hub.files["me/places"]["test.parquet"]}, 1
    hub.revisions["me/places", "v1"] = "me/old"
    program = """import charword, datasets
datasets.config.USE_PARQUET_EXPORT = False  # It would ask a host other than the stand-in.
assert charword.read_corpus("me/places")[0]["tokens"] == ["in", "Oslo"]
assert charword.read_corpus(["me/places@v1:train", "me/places"])["tokens"] == [["to", "Bergen"], ["in", "Oslo"]]
assert charword.inspect_corpus("me/places:test")["samples"] == [{"tokens": ["to", "Bergen"], "tags": ["O", "B-LOC"]}]"""
    python(hub, tmp_path / "home", "-c", program, HF_UPDATE_DOWNLOAD_COUNTS="0")
