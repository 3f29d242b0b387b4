"""The scripts behind `make reproduce`, which rebuilds the tables of both papers."""
