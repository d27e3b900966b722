"""How large a network may be, whether it comes from a grammar or from a file."""

MAX_NODES = 100_000  # of its derivation tree
MAX_NEURONS = 10_000
MAX_CONNECTIONS = 1_000_000
MAX_FORMULAS = 1_000_000  # operations on weights
MAX_DELAY = 1_000
MAX_FACTORS = 8
# Integer weights are searched in float32, which holds every integer up to here.
MAX_INTEGER_WEIGHT = 2**24
MAX_HORIZON = 1_000
