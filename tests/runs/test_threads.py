import builtins
import os
from pathlib import Path

import pytest

from ngage.runs.executors import choose_threads

QUOTA = "/sys/fs/cgroup/cpu.max"


@pytest.mark.parametrize(("quota", "threads"), [("200000", 2), ("150000", 2), ("max", 64)])
def test_a_containers_quota_bounds_the_threads(monkeypatch, quota, threads):
    Path("cpu.max").write_text(f"{quota} 100000\n")

    def redirected(function):
        return lambda path, *rest, **named: function(
            "cpu.max" if path == QUOTA else path, *rest, **named
        )

    monkeypatch.setattr(builtins, "open", redirected(open))
    monkeypatch.setattr(os.path, "exists", redirected(os.path.exists))
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert (choose_threads(None), choose_threads(5)) == (threads, 5)
