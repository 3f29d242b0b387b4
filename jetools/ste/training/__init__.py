"""From a corpus to an STE model."""
