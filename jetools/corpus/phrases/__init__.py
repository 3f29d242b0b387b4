"""Finding the multi-word terms of a corpus: counting runs of words, and ranking them."""
