"""Prediction of the next symbol: in a corpus, or in the stream of Bodén et al."""
