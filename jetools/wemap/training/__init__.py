"""From tiles of records to a WeMAP model."""
