"""Named stages that need one another. Each has a folder, and is finished once its result stands there."""

import json
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

import charword

Result = dict[str, Any]


@dataclass(frozen=True)
class Workshop:
    """Where a stage finds its data and the work of other stages."""

    data: Path
    sources: Mapping[str, str]
    work: Path
    stage: str = ""
    max_steps: int | None = None

    @property
    def folder(self) -> Path:
        return self.work / self.stage

    def model(self, stage: str) -> Path:
        return self.work / stage / "model"

    def is_finished(self, stage: str) -> bool:
        return (self.work / stage / "result.json").exists()

    def result(self, stage: str) -> Result:
        return json.loads((self.work / stage / "result.json").read_text(encoding="utf-8"))

    def train(self, function: Callable[..., Any], **options: Any) -> Any:
        """Start or resume this stage's training, and return the model's pipeline."""
        output = self.model(self.stage)
        if not (output / "config.json").exists():
            function(**options | ({"max_steps": self.max_steps} if self.max_steps else {}), output=output)
        return charword.load(output)

    def save(self, model: Any, tokenizer: Any) -> None:
        for part in (model, tokenizer):
            part.save_pretrained(self.model(self.stage))

    def build(self, stage: "Stage") -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        unfinished = self.folder / "result.unfinished"
        unfinished.write_text(json.dumps(stage.build(self) or {}, indent=1, ensure_ascii=False), encoding="utf-8")
        unfinished.replace(self.folder / "result.json")


class Stage(NamedTuple):
    build: Callable[[Workshop], Result | None]
    needs: Iterable[str] = ()


def run_in_order(
    targets: Iterable[str], stages: Mapping[str, Stage], shop: Workshop, run: Callable[[str], bool], jobs: int
) -> list[str]:
    """Run what the targets still need, `jobs` at a time, and return the stages that failed. Others go on."""
    order: TopologicalSorter[str] = TopologicalSorter()
    waiting = [name for name in targets if not shop.is_finished(name)]
    for name in waiting:
        needs = [need for need in stages[name].needs if not shop.is_finished(need)]
        order.add(name, *needs)
        waiting.extend(need for need in needs if need not in waiting)
    order.prepare()
    failed: list[str] = []
    running: dict[Future[bool], str] = {}
    with ThreadPoolExecutor(jobs) as pool:
        while running := running | {pool.submit(run, name): name for name in order.get_ready()}:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                (order.done if future.result() else failed.append)(running.pop(future))
    return failed
