"""The tasks, by the name that `--task` takes."""

from .answering import Answering
from .base import Task
from .classification import Classification
from .tagging import Tagging

TASKS: dict[str, Task] = {task.name: task for task in (Tagging(), Classification(), Answering())}
