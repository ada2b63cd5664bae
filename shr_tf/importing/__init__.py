"""Bringing in weights that were trained elsewhere."""
