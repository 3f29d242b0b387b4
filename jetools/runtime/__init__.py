"""Errors, threads, memory, progress, signals, input and atomic output."""
