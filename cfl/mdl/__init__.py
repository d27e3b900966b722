"""Minimum description length: the score of a next-symbol predictor, and a search for it."""
