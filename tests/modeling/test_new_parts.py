"""A new embedder or head is one file and one line, in a copy of the package."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import charword

PACKAGE = Path(charword.__file__).parent
HEAD = """from torch import nn

from .head import Head


class TwoLayers(Head, name="two_layers"):
    def __init__(self, config, input_size):
        super().__init__(config, input_size)
        self.layers = nn.Sequential(nn.Linear(input_size, 16), nn.ReLU(), nn.Linear(16, config.num_labels))

    def loss(self, features, units, labels):
        return nn.functional.cross_entropy(self.layers(features).transpose(1, 2), labels)

    def tag_scores(self, features, units, with_probabilities):
        logits = self.layers(features)
        return logits, logits.softmax(2)
"""
TRAIN_AND_LOAD = """import sys, charword, transformers
config = {"embedders": ["word_lengths"], "head": "two_layers"}
tagger = charword.train_tagger(lm=sys.argv[1], train=sys.argv[2], output="model", config=config, num_train_epochs=10)
assert tagger.model.word_lengths.size == 8
expected = tagger("Anna Lund visited New York")
assert [entity["word"] for entity in expected] == ["Anna Lund", "New York"], expected

remote = transformers.dynamic_module_utils.get_class_from_dynamic_module
saved = remote("charword_modeling_char_lm.CharLMForTokenClassification", "model").from_pretrained("model")
assert type(saved.head).__module__.startswith("transformers_modules")
assert charword.load(saved, tagger.tokenizer)("Anna Lund visited New York") == expected
"""


def test_the_documented_embedder_and_a_new_head_train_and_travel(lm, files, tmp_path):
    page = (PACKAGE / "docs/architecture.md").read_text("utf-8")
    embedder, line = re.findall(r"```py\n(.*?)```", page, re.DOTALL)
    left_out = shutil.ignore_patterns(".*", "tests", "pretrained", "docs", "build")
    modeling = shutil.copytree(PACKAGE, tmp_path / "charword", ignore=left_out) / "modeling"
    for file, text in {
        "embedders/word_lengths.py": embedder,
        "embedders/all_embedders.py": line,
        "heads/two_layers.py": HEAD,
        "heads/all_heads.py": "from .two_layers import TwoLayers\n",
    }.items():
        with (modeling / file).open("a") as opened:
            opened.write(text)
    subprocess.run([sys.executable, "-c", TRAIN_AND_LOAD, lm, files / "en.train"], cwd=tmp_path, check=True)
