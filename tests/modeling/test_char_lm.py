import pytest
import torch
from torch.nn import functional
from transformers import DataCollatorForLanguageModeling

from charword import CharLMConfig, CharLMForCausalLM, CharLMForTokenClassification, CharLMTokenizer
from charword.inference.loading import load_pretrained

TOKENIZER = CharLMTokenizer.from_symbols("abcdefghijklmnopqrstuvwxyz")
TEXTS = ["ab cde f", "g", "hello big wide world", ""]


def random_lm(**options):
    torch.manual_seed(0)
    return CharLMForCausalLM(CharLMConfig(vocab_size=len(TOKENIZER), hidden_size=8, embedding_size=4, **options)).eval()


def read(lm, text):
    """The output after each character, one step at a time."""
    state, outputs = None, []
    for character in text:
        output, state = lm(torch.tensor([[TOKENIZER.convert_tokens_to_ids(character)]]), state)
        outputs.append(output[0, 0])
    return torch.stack(outputs)


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("options", [{}, {"with_whitespace": False, "projection_size": 5, "num_hidden_layers": 2}])
@torch.no_grad()
def test_word_vectors_follow_the_definition(options, side):
    model = random_lm(**options).char_lm
    inputs = TOKENIZER(TEXTS, padding=True, padding_side=side, return_tensors="pt")
    output, end = model(**inputs), " " * model.config.with_whitespace
    for row, text in enumerate(TEXTS):
        words = text.split()
        assert output.word_mask[row].sum() == len(words)
        for index in range(len(words)):
            forward = read(model.lms[0], "\n" + " ".join(words[: index + 1]) + end)[-1]
            backward = read(model.lms[1], "\n" + " ".join(words[index:])[::-1] + end)[-1]
            torch.testing.assert_close(output.word_vectors[row, index], torch.cat([forward, backward]))
        states = torch.cat([read(model.lms[0], f"\n{text} "), read(model.lms[1], f"\n{text[::-1]} ").flip(0)], dim=1)
        torch.testing.assert_close(output.last_hidden_state[row, inputs["attention_mask"][row].bool()], states)
    torch.testing.assert_close(model.embed(**inputs)[output.word_mask], output.word_vectors[output.word_mask])


def test_the_loss_is_the_mean_of_both_directions():
    model = random_lm()
    output = model(**DataCollatorForLanguageModeling(TOKENIZER, mlm=False)([TOKENIZER(text) for text in TEXTS]))
    losses = []
    for lm, decoder, step in zip(model.char_lm.lms, model.decoders, (1, -1), strict=True):
        for text in TEXTS:
            targets = torch.tensor(TOKENIZER.convert_tokens_to_ids([*text[::step], " "]))
            losses.append(functional.cross_entropy(decoder(read(lm, "\n" + text[::step])), targets, reduction="none"))
    torch.testing.assert_close(output.perplexity, torch.cat(losses).mean().exp())


@pytest.mark.parametrize("beams", [1, 3])
def test_generate_carries_its_state_and_ignores_left_padding(lm, beams):
    model, tokenizer = load_pretrained(lm)
    prompts = ["Anna visited New", "Peter", "the"]
    options = {"max_new_tokens": 12, "min_new_tokens": 12, "num_beams": beams}
    widths = []
    hook = model.char_lm.lms[0].register_forward_pre_hook(lambda module, args: widths.append(args[0].shape[1]))
    together = model.generate(**tokenizer(prompts, padding=True, padding_side="left", return_tensors="pt"), **options)
    hook.remove()
    assert widths[1:] == [1] * 11
    for prompt, row in zip(prompts, together, strict=True):
        alone = model.generate(**tokenizer(prompt, return_tensors="pt"), **options, use_cache=False)
        assert row[-12:].tolist() == alone[0, -12:].tolist()
    assert tokenizer.decode(together[0], skip_special_tokens=True).startswith("Anna visited New York")


def test_the_lm_is_still_frozen_after_reloading(char_tagger):
    model = CharLMForTokenClassification.from_pretrained(char_tagger)
    frozen = {name.split(".")[0] for name, parameter in model.named_parameters() if not parameter.requires_grad}
    assert frozen == {"char_lm", "word_vectors"}
    model = CharLMForTokenClassification.from_pretrained(char_tagger, freeze_lm=False)
    assert all(parameter.requires_grad for parameter in model.char_lm.parameters())
