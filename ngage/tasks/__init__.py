"""What is scored: the task protocol, and how a task is found by name."""

from ngage.tasks.assessment import Assessment
from ngage.tasks.lookup import find_task
from ngage.tasks.protocol import Task, TaskOptions

__all__ = ["Assessment", "Task", "TaskOptions", "find_task"]
