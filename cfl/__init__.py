"""Formal languages on top of ngage."""
