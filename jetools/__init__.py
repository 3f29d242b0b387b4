"""Word vectors, topics and word senses from text, on CPUs."""

__version__ = "0.1.0"
