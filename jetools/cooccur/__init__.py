"""Counting, merging and shuffling records under a memory budget."""
