"""Finds the senses of words in their contexts, and tells which sense a use has."""
