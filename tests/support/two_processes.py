"""Runs commands of charword in one of several processes, and notes the inputs that reach its models."""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path

import charword.inference.bulk_shares
from charword.modeling.recurrent_lm import RecurrentLM
from charword.pipelines.tagging_pipeline import TaggingPipeline
from charword.scripts.main import main
from charword.training.task_trainer import TaskTrainer

charword.inference.bulk_shares._COST_PER_PROCESS = 200
seen = defaultdict(list)


def note(owner, method, inputs_of):
    original = getattr(owner, method)

    def noting(self, *args, **kwargs):
        seen[f"{name} {method}"] += inputs_of(self, *args)
        return original(self, *args, **kwargs)

    setattr(owner, method, noting)


note(TaskTrainer, "collate", lambda _, passages: [row["input_ids"].tolist() for rows in passages for row in rows])
note(RecurrentLM, "forward", lambda lm, ids, *_: ids.tolist() if lm.training else [])
note(TaggingPipeline, "layout", lambda _, text: [text])
for name, arguments in json.loads(sys.argv[1]).items():  # noqa: B007
    assert main(arguments) == 0
Path(f"seen-{os.environ['RANK']}.json").write_text(json.dumps(seen))
