"""What a run asks of a search."""

from typing import Any, NamedTuple, Protocol

from ngage.network import Network
from ngage.optimizers import Effort, Halt, Individual, Optimizer
from ngage.tasks import Task


class Round(NamedTuple):
    effort: Effort
    whole: bool  # no budget cut it short, so a longer run would have had the same round


class Search(Protocol):
    task: Task
    optimizer: Optimizer
    patience: int  # rounds with no real improvement before a run with no budget ends
    champion: Individual
    rivals: list[Individual]  # for the champion to beat after its refit

    @property
    def learners(self) -> list[Individual]: ...

    @property
    def invalid(self) -> dict[str, int]:
        """Trees that made no network, by reason."""

    @property
    def probabilities(self) -> dict[str, float]:
        """Those by which the next round's children will be made, as "cross:scale:fine"."""

    @property
    def rule_use(self) -> dict[str, float]:
        """How often a tree of the population uses each rule, on average."""

    def begin(self) -> None:
        """Score what the search was given. It follows any `restore`, in the run's own time."""

    def advance(self, generations: float, evaluations: float, halt: Halt) -> Round:
        """One round, within what is left of the budgets."""

    def rescore(self) -> None:
        """Work out every fitness again."""

    def snapshot(self) -> Any:
        """All that `advance` changes. It is cheap to take, and later rounds leave it be."""

    def pack(self, snapshot: Any) -> dict[str, Any]:
        """A snapshot as JSON values and arrays."""

    def restore(self, packed: dict[str, Any]) -> None:
        """Go on from what `pack` gave. Damage raises `ValueError`, `TypeError` or `LookupError`."""

    def pack_network(self, network: Network) -> Any: ...

    def unpack_network(self, packed: Any) -> Network: ...
