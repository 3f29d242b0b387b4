"""Readers of data sets, in the layouts that their publishers chose."""
