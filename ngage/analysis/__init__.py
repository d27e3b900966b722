"""What can be found out about networks and runs: their dynamics, and statistics."""
