"""A design is a derivation tree with its weights, apart from any one grammar's params or task."""
