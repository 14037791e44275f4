"""The standard Hugging Face token-classification recipe. It imports nothing of charword."""

import torch
from transformers import DataCollatorForTokenClassification, Trainer, TrainingArguments


def encode(tokenizer, words, tags, label2id):
    encoding = tokenizer(words, is_split_into_words=True, truncation=True)
    word_ids = encoding.word_ids()
    labels = [
        -100 if word is None or word == previous else label2id[tags[word]]
        for previous, word in zip([None, *word_ids], word_ids, strict=False)
    ]
    return {**encoding, "labels": labels}


def fine_tune(model, tokenizer, corpus, output, **options):
    arguments = {"learning_rate": 5e-3, "per_device_train_batch_size": 16, "save_strategy": "no", **options}
    trainer = Trainer(
        model,
        TrainingArguments(str(output), use_cpu=True, disable_tqdm=True, **arguments),
        data_collator=DataCollatorForTokenClassification(tokenizer),
        train_dataset=[encode(tokenizer, *sentence, model.config.label2id) for sentence in corpus],
        processing_class=tokenizer,
    )
    trainer.train()
    return trainer


def predict(trainer, corpus):
    """The argmax of `logits` at each labelled token."""
    config = trainer.model.config
    examples = [encode(trainer.processing_class, *sentence, config.label2id) for sentence in corpus]
    logits, labels, _ = trainer.predict(examples)
    best = torch.tensor(logits).argmax(2).tolist()
    return [
        [config.id2label[tag] for tag, label in zip(*row, strict=True) if label != -100]
        for row in zip(best, labels, strict=True)
    ]
