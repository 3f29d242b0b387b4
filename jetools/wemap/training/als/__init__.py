"""Solves WeMAP row by row, as in implicit alternating least squares (--optimizer als)."""
