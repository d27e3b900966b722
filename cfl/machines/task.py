"""A task on strings whose networks may be machines, with a search and a price of their own."""

from dataclasses import replace
from typing import TYPE_CHECKING

from cfl.machines.explanation import explain_machine
from cfl.machines.layout import bounds_of, machine_of
from cfl.mdl.task import MdlTask
from ngage.grammar import Family
from ngage.network import Network
from ngage.tasks import Assessment

if TYPE_CHECKING:
    from ngage.optimizers.driver import Driver
    from ngage.search.base import Search


class LanguageTask(MdlTask):
    def own_search(self, family: Family, driver: Driver, seed: int, threads: int) -> Search | None:
        if not (bounds := bounds_of(family)) or self.inputs < 2:
            return None
        from cfl.machines.fitting import Fitter
        from cfl.machines.search import MachineSearch

        return MachineSearch(
            family, Fitter(self.text, self.rejected, bounds), driver, seed, threads
        )

    def network_bits(self, network: Network) -> float:
        return machine.bits if (machine := machine_of(network)) else super().network_bits(network)

    def outlined(self, assessment: Assessment, network: Network) -> Assessment:
        """With a line on what machine the network is, if it is one."""
        found = explain_machine(network)
        return replace(
            assessment, summary=assessment.summary + (f"\n{found.outline}" if found else "")
        )
