import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not os.environ.get("CHARWORD_TEST_INSTALLS"), reason="CHARWORD_TEST_INSTALLS is not set")
def test_a_built_wheel_tags_both_languages_outside_the_checkout(tmp_path):
    """The wheel goes before the checkout on the path, and borrows this environment's other packages."""
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", tmp_path, ROOT], check=True)
    program = "import charword.scripts.main as m, sys; print(m.__file__); sys.exit(m.main(sys.argv[1:]))"
    command = [sys.executable, "-c", program, "tag", "She left Paris.", "他在北京。"]
    module, *tagged = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert Path(module).is_relative_to(tmp_path) and tagged == ["She left [Paris](LOC).", "他在[北京](LOC)。"]
    others = ("serving/app.py", "serving/page.css", "serving/page.js", "model_cards/card.md")
    assert all((tmp_path / "charword" / name).exists() for name in others)
