"""Sources, decoding, documents, tokens and the vocabulary."""
