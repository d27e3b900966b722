"""The user's tables: read, put in order, encoded as numbers, and split."""
