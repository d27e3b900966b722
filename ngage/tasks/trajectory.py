"""What happened in one episode."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngage.errors import NgageError
from ngage.network import Floats

MOST_STEPS, MOST_COLUMNS = 1_000, 8  # that are shown


class Trajectory(NamedTuple):
    """Each array has a row for each step."""

    observations: Floats
    actions: Floats  # for a choice, its index
    rewards: Floats
    states: Floats | None = None  # after the step; an environment does not show its own
    frames: tuple[NDArray[np.uint8], ...] = ()  # if pictures were asked for, and there are any

    def to_dict(self) -> dict[str, Any]:
        return {
            "observations": self.observations[:, :MOST_COLUMNS].tolist(),
            "actions": self.actions[:, :MOST_COLUMNS].tolist(),
            "rewards": self.rewards.tolist(),
        }

    @classmethod
    def read(cls, content: Any) -> Trajectory:
        try:
            rewards = np.array(content["rewards"], float).reshape(-1)
            seen, actions = (np.array(content[name], float) for name in cls._fields[:2])
            return cls(seen.reshape(len(rewards), -1), actions.reshape(len(rewards), -1), rewards)
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise NgageError(f"the file is damaged ({error!s:.100}); delete it") from None
