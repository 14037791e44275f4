"""What a user does with published models, in a process that cannot import charword. Prints its results as JSON."""

import json
import sys
from pathlib import Path

for package in ("charword", *sys.argv[3:]):
    sys.modules[package] = None

import recipe  # noqa: E402
import torch  # noqa: E402
import transformers  # noqa: E402
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForTokenClassification, AutoTokenizer, pipeline  # noqa: E402

REMOTE = {"trust_remote_code": True}


def spans(entities):
    return [[entity["entity_group"], entity["start"], entity["end"]] for entity in entities]


def use_tagger(name, text, corpus=None, output=None):
    tokenizer = AutoTokenizer.from_pretrained(name, **REMOTE)
    model = AutoModelForTokenClassification.from_pretrained(name, **REMOTE)
    ours = pipeline("token-classification", name, **REMOTE)
    stock = pipeline("ner", model=model, tokenizer=tokenizer, aggregation_strategy="simple")
    result = {
        "pipeline": type(ours).__name__,
        "spans": spans(ours(text)),
        "stock spans": spans(stock(text)),
        "states": AutoModel.from_pretrained(name, **REMOTE)(
            **tokenizer(text, return_tensors="pt")
        ).last_hidden_state.ndim,
        "frozen": sum(not parameter.requires_grad for parameter in model.parameters()),
    }
    if corpus:
        labels = dict(enumerate(["O", "B-NAME", "I-NAME"]))
        options = {"id2label": labels, "label2id": {label: index for index, label in labels.items()}}
        model = AutoModelForTokenClassification.from_pretrained(name, **options, ignore_mismatched_sizes=True, **REMOTE)
        steps = {"max_steps": 80, "save_strategy": "steps", "save_steps": 80, "learning_rate": 1e-2}
        recipe.fine_tune(model, tokenizer, corpus, output, **steps).save_model(f"{output}/final")
    return result


def tag_and_tune(name, sentences, corpus=None, output=None):
    """The pipeline's tag for each word. With `corpus`, the stock Trainer then fine-tunes it and saves in `output`."""
    ours = pipeline("token-classification", name, **REMOTE)
    inputs = ours.tokenizer(sentences, is_split_into_words=True, padding=True, return_tensors="pt").to(ours.device)
    rows = zip(ours.model(**inputs).logits.argmax(2), inputs["token_roles"], strict=True)
    tags = [[ours.model.config.labels[tag] for tag in row[roles == 1]] for row, roles in rows]
    if corpus:
        recipe.fine_tune(ours.model, ours.tokenizer, corpus, output, max_steps=60, learning_rate=0.05).save_model()
    return tags


def use_lm(name, text, corpus=None, output=None):
    tokenizer, model = (
        AutoTokenizer.from_pretrained(name, **REMOTE),
        AutoModelForCausalLM.from_pretrained(name, **REMOTE),
    )
    if corpus:
        transformers.Trainer(
            model,
            transformers.TrainingArguments(output, max_steps=2, use_cpu=True, disable_tqdm=True),
            data_collator=transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False),
            train_dataset=[tokenizer(words, is_split_into_words=True) for words, _ in corpus],
            processing_class=tokenizer,
        ).train()
    return {
        "words": [word["word"] for word in pipeline("feature-extraction", name, **REMOTE)(text)],
        "generated": pipeline("text-generation", name, **REMOTE)(text, max_new_tokens=4, do_sample=False)[0][
            "generated_text"
        ],
    }


def use_head(task, name, inputs, output=None):
    """The pipeline's result. With `output`, the stock Trainer then takes two steps and saves there."""
    ours = pipeline(task, name, **REMOTE)
    result = {"pipeline": type(ours).__name__, "result": ours(inputs)}
    if output:
        labels = {"label": 1} if task == "text-classification" else {"start_positions": 4, "end_positions": 5}
        transformers.Trainer(
            ours.model,
            transformers.TrainingArguments(output, max_steps=2, use_cpu=True, disable_tqdm=True),
            train_dataset=[{**ours.tokenizer("我在", text), **labels} for text in ("杭州", "上海读书")],
            processing_class=ours.tokenizer,
        ).train()
    return result


def use_task(task, name, text):
    ours = pipeline(task, name, **REMOTE)
    return {"pipeline": type(ours).__name__, "task": ours.task, "result": ours(text)}


def distinct_weights(name):
    weights = AutoModelForTokenClassification.from_pretrained(name, **REMOTE).state_dict().values()
    return torch.cat([weight.flatten() for weight in weights]).unique().tolist()


torch.set_num_threads(1)
jobs = json.loads(Path(sys.argv[1]).read_text())
Path(sys.argv[2]).write_text(json.dumps([globals()[function](*arguments) for function, *arguments in jobs]))
