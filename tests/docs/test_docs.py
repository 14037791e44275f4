import fnmatch
import gzip
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import run as recipes
import toy
from onnx_runtime import CAN_RUN_ONNX

import charword

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CARDS = sorted(ROOT.glob("pretrained/*/README.md"))
FLAIR_PAGE = ROOT / "docs/flair.md"
ENCODERS = "google-bert/bert-base-chinese google-bert/bert-base-multilingual-cased FacebookAI/xlm-roberta-base"
ENCODERS += " FacebookAI/roberta-base FacebookAI/roberta-large"


def run_pages(sources, pages, hub, tmp_path):
    """`sources` has the names that the pages use, between spaces, for each file or folder."""
    for source, names in sources.items():
        for target in (tmp_path / "start" / name for name in names.split()):
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target, ignore=shutil.ignore_patterns("checkpoint-*"))
            else:
                target.write_bytes(
                    gzip.compress(source.read_bytes()) if target.suffix == ".gz" else source.read_bytes()
                )
    program = [sys.executable, ROOT / "tests/support/read_the_docs.py", tmp_path / "start", *pages]
    subprocess.run(program, env=hub.environment(tmp_path / "home"), check=True)


def test_the_code_blocks_run(hub, files, encoder, lm, char_tagger, word_aligned_crf, tmp_path):
    (tmp_path / "reviews").write_text("".join(f"{row['text']}\t{row['label']}\n" for row in toy.reviews(40)))
    (tmp_path / "other-reviews").write_text("".join(f"{row['text']}啊\t{row['label']}\n" for row in toy.reviews(9, 1)))
    (tmp_path / "articles").write_text('{"body": "Anna left"}\n')
    (tmp_path / "survey").write_text("id,answer\n1,She left Paris.\n")
    (tmp_path / "terms").write_text("北京大学\n")
    (tmp_path / "treebank").write_text(
        "1\tAnna\t_\tPROPN\t_\t_\t_\t_\t_\t_\n2\tleft\t_\tVERB\t_\t_\t_\t_\t_\t_\n\n" * 9
    )
    sources = {
        encoder: f"{ENCODERS} hfl/chinese-bert-wwm nghuyong/ernie-3.0-base-zh",
        lm: "news-lm",
        char_tagger: "my-tagger",
        word_aligned_crf: "people-tagger",
        ROOT / "examples": "examples",
        files / "en.dev": "train.conll dev.conll test.conll more.conll train.txt eng.train eng.testa",
        files / "zh.dev": "train.bmes dev.bmes",
        files / "en.txt": "lines.txt news/1.txt.gz clinic-notes.txt",
        files / "zh.txt": "plain-text.txt news/2.txt",
        files / "questions.dev": "squad-train.json squad-dev.json DRCD_dev.json",
        tmp_path / "reviews": "reviews.tsv train.tsv dev.tsv lcqmc/dev.txt",
        tmp_path / "other-reviews": "test.tsv",
        tmp_path / "articles": "articles.jsonl.gz",
        tmp_path / "survey": "survey.csv",
        tmp_path / "terms": "clinic-terms.txt",
        tmp_path / "treebank": "ud-train.conllu",
    }
    run_pages(sources, [page for page in PAGES if page != FLAIR_PAGE], hub, tmp_path)
    assert (tmp_path / "files/tagged.jsonl").exists() and "spaces/your-name/people-tagger" in hub.files
    assert b"distilled from teacher" in hub.files["your-name/notes-tagger"]["README.md"]
    assert (tmp_path / "tagging/people-onnx/model.onnx").exists() == CAN_RUN_ONNX


def test_the_code_blocks_on_flair_run(flair_models, hub, tmp_path):
    names = {"tagger": "final-model", "lm-forward": "news-forward", "lm-backward": "news-backward"}
    run_pages({flair_models / f"{old}.pt": f"{new}.pt" for old, new in names.items()}, [FLAIR_PAGE], hub, tmp_path)
    assert charword.load(tmp_path / "flair/news-lm").task == "feature-extraction"


@pytest.mark.parametrize("card", CARDS, ids=lambda card: card.parent.name)
def test_a_bundled_cards_snippet_runs(card, capsys):
    exec(re.search(r"```python\n(.*?)```", card.read_text("utf-8"), re.DOTALL)[1], {})
    assert "'entity_group': 'PER'" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_recipes_exist(page):
    text = page.read_text("utf-8")
    for name, anchor in re.findall(r"\]\((?!https|[A-Z]+\))([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists()
        titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
    for targets in re.findall(r"python recipes/run\.py (.*?)(?: --|`|\n)", text):
        assert all(fnmatch.filter(recipes.STAGES, target) for target in shlex.split(targets))


def test_the_api_page_names_everything():
    text = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in charword.__all__ if not re.search(rf"`{name}\b", text)] == []
