"""Proving that a network is right on every string of a language."""

from cfl.proof.prover import prove
from cfl.proof.verdict import Proof, Verdict

__all__ = ["Proof", "Verdict", "prove"]
