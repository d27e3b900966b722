"""Recognisers: from strings with labels, or from a language that can judge strings."""
