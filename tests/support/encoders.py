"""Tiny encoders with random weights, and each family's own kind of tokenizer, trained on the toy corpora."""

import string

import torch
import toy
from transformers import (
    BertConfig,
    BertModel,
    BertTokenizer,
    RobertaConfig,
    RobertaModel,
    RobertaTokenizer,
    XLMRobertaConfig,
    XLMRobertaModel,
    XLMRobertaTokenizer,
)

SIZES = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}


def word_piece(folder):
    """Like Chinese BERT, it keeps case although its vocabulary has no capitals."""
    vocabulary = {token: index for index, token in enumerate(toy.VOCABULARY)}
    tokenizer = BertTokenizer(vocabulary, do_lower_case=False, model_max_length=64)
    return _saved(BertModel, BertConfig, tokenizer, folder, positions=64)


def byte_level(folder):
    return _saved(RobertaModel, RobertaConfig, _trained(RobertaTokenizer, 300), folder, positions=66)


def sentence_piece(folder):
    return _saved(XLMRobertaModel, XLMRobertaConfig, _trained(XLMRobertaTokenizer, 150), folder, positions=66)


def _trained(tokenizer_class, size):
    texts = [" ".join(tokens) for tokens, _ in toy.english(200)] + [string.printable, "".join(toy.HAN)]
    return tokenizer_class(model_max_length=64).train_new_from_iterator([texts], size, show_progress=False)


def _saved(model_class, config_class, tokenizer, folder, positions):
    torch.manual_seed(0)
    config = config_class(vocab_size=len(tokenizer), max_position_embeddings=positions, **SIZES)
    model_class(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
