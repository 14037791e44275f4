"""The program of a Space. `space.json` names the model, for which a private one needs the secret HF_TOKEN."""

import json
from pathlib import Path

from huggingface_hub import hf_hub_download
from page import build_page, serve
from transformers import pipeline

settings = json.loads(Path(__file__).with_name("space.json").read_text(encoding="utf-8"))
tasks = json.loads(Path(hf_hub_download(settings["model"], "config.json")).read_bytes())["custom_pipelines"]
# A tagger on a character LM also embeds, which has no page.
model = pipeline(min(tasks, key="feature-extraction".__eq__), settings["model"], trust_remote_code=True)
serve(build_page(model, settings["model"], settings["examples"]))
