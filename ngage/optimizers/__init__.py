"""Weights for a fixed topology: algorithms that ask and tell, and the one driver that runs them."""
