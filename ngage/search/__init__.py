"""The search among topologies: trees outside, weights inside."""
