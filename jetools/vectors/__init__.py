"""What both models share: a table of word vectors, its search and export."""
