"""The user's tables and arrays as tasks."""
