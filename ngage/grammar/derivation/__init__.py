"""From a family of networks to trees, and from a tree to its network."""
