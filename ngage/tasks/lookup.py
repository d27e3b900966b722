"""From the value of `--task` to a task."""

from importlib.metadata import entry_points

from ngage.errors import NgageError, suggestion
from ngage.tasks.protocol import Task

ENTRY_POINT_GROUP = "ngage.tasks"


def find_task(task: str | Task) -> Task:
    """The task that an installed package offers under this name."""
    if isinstance(task, Task):
        return task
    offered = entry_points(group=ENTRY_POINT_GROUP)
    if task not in offered.names:
        raise NgageError(f"unknown task '{task}'{suggestion(str(task), offered.names)}")
    found: Task = offered[task].load()()
    return found
