"""Inputs, all-or-nothing outputs, remote files and spill files."""
