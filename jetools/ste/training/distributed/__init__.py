"""Keeps the MPI ranks' copies of an STE model together."""
