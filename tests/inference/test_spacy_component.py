import pickle
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import spacy
from onnx_runtime import CAN_RUN_ONNX
from spacy.tokens import Doc, Span

import charword
from charword.configuration import documents
from charword.inference import spacy_component

TEXTS = ["She left  Paris 🎉 for New York.", "", "江泽民在北京会见了客人。", "He thanked 李建国 in\r\nLondon's rain"]


def entities(doc):
    return [(entity.start_char, entity.end_char, entity.label_) for entity in doc.ents]


def pipeline(language="en", **config):
    nlp = spacy.blank(language)
    nlp.add_pipe("charword", config=config)
    return nlp


def finding(*spans, **config):
    """A pipeline whose tagger finds these spans, so that a test can choose where they lie."""

    class Tagger:
        def documents(self, texts):
            found = [documents.Span(*span) for span in spans]
            return (documents.Document(text, found, [0.5] * len(found)) for text in texts)

    nlp = pipeline(**config)
    nlp.get_pipe("charword").tagger = Tagger()
    return nlp


def test_spacy_finds_the_component_and_imports_no_model_for_it(tmp_path):
    points = tomllib.loads((Path(charword.__file__).parent / "pyproject.toml").read_text())["project"]["entry-points"]
    (folder := tmp_path / "probe-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: probe\nVersion: 1\n")
    (folder / "entry_points.txt").write_text(f"[spacy_factories]\ncharword = {points['spacy_factories']['charword']}")
    program = """import spacy, sys
nlp = spacy.blank("en")
assert "transformers" not in sys.modules
nlp.add_pipe("charword")
print(*nlp("She left Paris.").ents)"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "Paris\n"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_entities_are_the_taggers_whatever_the_tokens(language):
    nlp, results = pipeline(language), charword.load()(TEXTS)
    expected = [[(each["start"], each["end"], each["entity_group"]) for each in found] for found in results]
    docs = list(nlp.pipe(TEXTS, batch_size=3))
    assert list(map(entities, docs)) == [entities(nlp(text)) for text in TEXTS] == expected and all(expected[2:])
    assert [doc.text for doc in docs] == TEXTS
    assert docs[0].spans["charword"].attrs["scores"] == pytest.approx([each["score"] for each in results[0]], abs=1e-4)
    assert entities(Doc(nlp.vocab).from_bytes(docs[0].to_bytes())) == expected[0]


def test_pipe_tags_a_batch_in_one_call(monkeypatch):
    nlp, calls = pipeline(), []
    tagger = nlp.get_pipe("charword").tagger
    run = tagger.run
    monkeypatch.setattr(tagger, "run", lambda *given, **options: calls.append(1) or run(*given, **options))
    assert len(list(nlp.pipe(TEXTS * 5, batch_size=10))) == 20 and len(calls) == 2


def test_only_the_outer_layer_is_in_ents():
    doc = finding((0, 14, "ORG"), (8, 14, "LOC"))("Bank of Norway")
    assert entities(doc) == [(0, 14, "ORG")]
    assert [span.text for span in doc.spans["charword"]] == ["Bank of Norway", "Norway"]


def test_a_split_token_keeps_the_tree_the_sentences_and_other_spans():
    nlp = finding((0, 4, "LOC"), (15, 19, "PER"))
    words = ["OsloBergen", "won", "AnnaLund", "left"]
    parsed = Doc(nlp.vocab, words, heads=[1, 1, 3, 3], deps=["nsubj", "ROOT", "nsubj", "ROOT"])
    for doc in (parsed, Doc(nlp.vocab, words, sent_starts=[True, False, True, False])):
        doc.spans["verbs"] = [Span(doc, 3, 4, "VERB")]
        doc = nlp(doc)
        assert [entity.text for entity in doc.ents] == ["Oslo", "Anna"]
        assert [sentence.text for sentence in doc.sents] == ["OsloBergen won", "AnnaLund left"]
        assert [(span.text, span.label_) for span in doc.spans["verbs"]] == [("left", "VERB")]
    assert [token.head.text for token in parsed] == ["won", "Oslo", "won", "left", "Anna", "left"]


def test_without_splitting_an_entity_takes_whole_tokens():
    doc = finding((0, 4, "LOC"), (4, 10, "LOC"), split_tokens=False)("OsloBergen won")
    assert (len(doc), entities(doc)) == (2, [(0, 10, "LOC")])


@pytest.mark.parametrize(("overwrite", "labels"), [(False, ["BRAND", "LOC"]), (True, ["PER", "LOC"])])
def test_earlier_entities_win_unless_overwritten(overwrite, labels):
    nlp = finding((0, 9, "PER"), (15, 19, "LOC"), overwrite_ents=overwrite)
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "BRAND", "pattern": "Lund"}])
    assert [entity.label_ for entity in nlp("Anna Lund left Oslo").ents] == labels


@pytest.mark.parametrize(
    "exported", [False, pytest.param(True, marks=pytest.mark.skipif(not CAN_RUN_ONNX, reason="ONNX"))]
)
def test_a_saved_pipeline_holds_its_model(char_tagger, exported, tmp_path):
    model = tmp_path / "model"
    charword.export_onnx(char_tagger, model) if exported else shutil.copytree(char_tagger, model)
    pipeline(model=str(model)).to_disk(tmp_path / "nlp")
    shutil.rmtree(model)
    spacy.load(tmp_path / "nlp").to_disk(tmp_path / "nlp")
    assert entities(spacy.load(tmp_path / "nlp")("Anna left Oslo")) == [(0, 4, "PER"), (10, 14, "LOC")]


def test_a_bundled_model_is_named_and_not_copied(tmp_path):
    nlp = pipeline(model="en")
    expected = entities(nlp(TEXTS[0]))
    nlp.to_disk(tmp_path)
    assert not list(tmp_path.rglob("*.safetensors")) and entities(spacy.load(tmp_path)(TEXTS[0])) == expected
    component = pickle.loads(saved := pickle.dumps(nlp.get_pipe("charword")))
    assert isinstance(component, spacy_component.EntityComponent) and len(saved) < 1000
    assert entities(component(nlp.make_doc(TEXTS[0]))) == expected
