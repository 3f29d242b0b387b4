"""GloVe as MAP estimation, with a variance per context word."""
