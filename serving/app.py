"""The program of a Space. `space.json` names the model, for which a private one needs the secret HF_TOKEN."""

import json
from pathlib import Path

from handler import load_published
from huggingface_hub import hf_hub_download
from page import build_page, serve

settings = json.loads(Path(__file__).with_name("space.json").read_text(encoding="utf-8"))
model = load_published(settings["model"], hf_hub_download(settings["model"], "config.json"))
serve(build_page(model, settings["model"], settings["examples"]))
