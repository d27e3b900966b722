"""Finite controllers with counters, stacks and queues: the networks of machines.ag, as tables."""
