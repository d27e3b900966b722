"""From `.ag` text to a checked grammar, and from there to networks in the paper's three steps:

family = Grammar.load("scn").family(task)
tree = derive(family, rng)              # the derivation tree
attributed = attribute(family, tree)    # the attributed tree
network = extract(attributed).network(rng)
"""

from ngage.grammar.derivation.attribution import AttributedTree, attribute
from ngage.grammar.derivation.deriver import Deriver
from ngage.grammar.derivation.drawing import derive
from ngage.grammar.derivation.extraction import extract
from ngage.grammar.derivation.phenotype import Phenotype
from ngage.grammar.derivation.sampling import Sampler
from ngage.grammar.diagnostics import Fault, GrammarError
from ngage.grammar.family import Family, TaskShape
from ngage.grammar.grammar import Grammar
from ngage.grammar.limits import Caps
from ngage.grammar.trees import Node, Tree

__all__ = [
    "AttributedTree",
    "Caps",
    "Deriver",
    "Family",
    "Fault",
    "Grammar",
    "GrammarError",
    "Node",
    "Phenotype",
    "Sampler",
    "TaskShape",
    "Tree",
    "attribute",
    "derive",
    "extract",
]
