import shutil
import subprocess
import sys
from pathlib import Path

import charword

NEW_FILE = """
from .segmenter_adapters import built_in


@built_in("pairs", module="textwrap", package="textwrap")
def load_pairs(textwrap):
    return lambda text: textwrap.wrap(text, 2)
"""
NEW_LINE = "from .pairs_segmenter import load_pairs\n"
PROGRAM = """
import sys
from transformers import AutoTokenizer, BertConfig
from charword.tokenization.tokenization_word_aligned import WordAlignedTokenizer

WordAlignedTokenizer.from_encoder(sys.argv[1], segmenters=["pairs"]).save_pretrained("saved")
del sys.modules["charword.tokenization.segmenters"]
tokenizer = AutoTokenizer.from_pretrained("saved", config=BertConfig(), trust_remote_code=True)
assert tokenizer.segment("abc") == {"pairs": [("ab", 0, 2), ("c", 2, 3)]} and not tokenizer.sources.unportable
"""


def test_a_built_in_segmenter_is_one_file_and_one_line_and_travels_with_a_tokenizer(encoder, tmp_path):
    for folder in ("configuration", "tokenization", "modeling", "pipelines"):
        shutil.copytree(Path(charword.__file__).with_name(folder), tmp_path / "charword" / folder)
    (tmp_path / "charword/__init__.py").touch()
    segmenters = tmp_path / "charword/tokenization/segmenters"
    (segmenters / "pairs_segmenter.py").write_text(NEW_FILE)
    with (segmenters / "segmenter_registry.py").open("a") as registry:
        registry.write(NEW_LINE)
    subprocess.run([sys.executable, "-c", PROGRAM, encoder], cwd=tmp_path, check=True)
