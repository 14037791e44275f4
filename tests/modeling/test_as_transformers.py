"""What users do with any transformers model: subclass it, compile it, adapt it, and look inside it."""

import json
import shutil

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from toy import rounded
from transformers import AutoModelForTokenClassification, DataCollatorForTokenClassification, Trainer, TrainingArguments

import charword
from charword.inference.loading import load_pretrained


@pytest.fixture(params=["word_aligned_crf", "char_tagger"])
def saved(request):
    folder = request.getfixturevalue(request.param)
    return folder, *load_pretrained(folder)


def encoded(tokenizer):
    return tokenizer(["王芳在北京 Anna Lund", "Oslo"], padding=True, return_tensors="pt")


def logits(model, tokenizer):
    with torch.no_grad():
        return model.eval()(**encoded(tokenizer)).logits


def train(model, tokenizer, folder):
    """Returns the names of the weights that changed."""
    row = dict(tokenizer("王芳在北京 Anna Lund"))
    row["labels"] = [1 if role == 1 else -100 for role in row["token_roles"]]
    before = {name: value.clone() for name, value in model.named_parameters()}
    arguments = TrainingArguments(
        folder, max_steps=3, learning_rate=1e-2, use_cpu=True, save_strategy="no", disable_tqdm=True
    )
    arguments.remove_unused_columns = False  # As for any model: a compiled one hides its signature.
    collator = DataCollatorForTokenClassification(tokenizer)
    trainer = Trainer(model, arguments, collator, [row] * 2, processing_class=tokenizer)
    trainer.train()
    trainer.save_model(folder)
    return " ".join(name for name, value in model.named_parameters() if not value.equal(before[name]))


def test_a_subclass_trains_saves_and_loads(saved, tmp_path):
    folder, base, tokenizer = saved

    class Mine(type(base)):
        pass

    model = Mine.from_pretrained(folder)
    assert "crf" in train(model, tokenizer, tmp_path)
    expected = logits(model, tokenizer)
    for loaded in (Mine.from_pretrained(tmp_path), load_pretrained(tmp_path)[0]):
        torch.testing.assert_close(logits(loaded, tokenizer), expected)
    assert charword.load(tmp_path)("王芳 Anna") == charword.load(model, tokenizer)("王芳 Anna")
    config, original = (json.loads((each / "config.json").read_text()) for each in (tmp_path, folder))
    assert all(config[key] == original[key] for key in ("auto_map", "custom_pipelines"))
    assert {file.name for file in tmp_path.glob("*.py")} == {file.name for file in folder.glob("*.py")}


def test_a_subclass_with_weights_of_its_own_is_not_opened_without_them(saved, tmp_path):
    _, base, tokenizer = saved

    class Wider(type(base)):
        def __init__(self, config):
            super().__init__(config)
            self.extra = torch.nn.Linear(2, 2)

    for part in (Wider(base.config), tokenizer):
        part.save_pretrained(tmp_path)
    with pytest.raises(ValueError, match=r"model\.safetensors has 2 weights .* such as extra\.bias"):
        charword.load(tmp_path)


def test_a_compiled_model_trains_saves_and_loads(saved, tmp_path):
    _, model, tokenizer = saved
    compiled = torch.compile(model, backend="eager")
    assert "crf" in train(compiled, tokenizer, tmp_path)
    torch.testing.assert_close(logits(load_pretrained(tmp_path)[0], tokenizer), logits(compiled, tokenizer))
    assert rounded(charword.load(compiled, tokenizer)("王芳 Anna")) == rounded(charword.load(tmp_path)("王芳 Anna"))


@pytest.mark.parametrize(("task", "everywhere"), [("TOKEN_CLS", False), (None, False), (None, True)])
def test_lora_also_trains_and_saves_the_new_layers(saved, tmp_path, task, everywhere):
    folder, base, tokenizer = saved
    on_encoder = hasattr(base, "word_aligned")
    targets = "all-linear" if everywhere else ["query", "value"] if on_encoder else ["projection"]
    model = get_peft_model(base, LoraConfig(task_type=task, target_modules=targets))
    changed = train(model, tokenizer, tmp_path)
    new_layers = ("word_places", "word_attention") if on_encoder else ("rightward", "character_features")
    assert all(name in changed for name in ("lora_B", "crf", "classifier", *new_layers))
    assert "embeddings" not in changed and "char_lm" not in changed

    expected = logits(model, tokenizer)
    loaded = PeftModel.from_pretrained(AutoModelForTokenClassification.from_pretrained(folder), tmp_path)
    torch.testing.assert_close(logits(loaded, tokenizer), expected)
    found = [entity["word"] for entity in charword.load(loaded, tokenizer)("王芳 Anna")]
    for part in (loaded.merge_and_unload(), tokenizer):
        part.save_pretrained(tmp_path / "merged")
    torch.testing.assert_close(logits(load_pretrained(tmp_path / "merged")[0], tokenizer), expected, atol=1e-3, rtol=0)
    assert [entity["word"] for entity in charword.load(tmp_path / "merged")("王芳 Anna")] == found


@pytest.mark.parametrize("name", ["word_aligned_crf", "char_tagger", "lm"])
def test_hidden_states_are_given_when_asked_in_the_call_or_the_config(request, name):
    model, tokenizer = load_pretrained(request.getfixturevalue(name))
    inputs = encoded(tokenizer)
    for each in (model, model.base_model):
        each.config.output_hidden_states = False
        assert each(**inputs).hidden_states is None
        asked = each(**inputs, output_hidden_states=True)
        assert len(asked.hidden_states) > 1
        assert all(states.shape[:2] == inputs["input_ids"].shape for states in asked.hidden_states)
        each.config.output_hidden_states = True
        torch.testing.assert_close(each(**inputs).hidden_states, asked.hidden_states)
    assert asked.hidden_states[-1].equal(asked.last_hidden_state)


def test_a_character_lm_refuses_what_only_a_transformer_has(char_tagger):
    model, tokenizer = load_pretrained(char_tagger)
    with pytest.raises(TypeError, match="takes no `output_attentions`"):
        model(**encoded(tokenizer), output_attentions=True)


def test_saving_leaves_a_users_files_alone_and_records_no_path(encoder, tmp_path):
    base, folder = shutil.copytree(encoder, tmp_path / "private-name"), tmp_path / "project"
    folder.mkdir()
    mine = [folder / f"{name}.py" for name in ("crf", "units", "batching", "configuration_base")]
    for file in mine:
        file.write_text("mine")
    charword.BertWordAlignedForTokenClassification.from_encoder(base).save_pretrained(folder)
    charword.WordAlignedTokenizer.from_encoder(base).save_pretrained(folder)
    assert all(file.read_text() == "mine" for file in mine)
    assert not [file.name for file in folder.iterdir() if b"private-name" in file.read_bytes()]
