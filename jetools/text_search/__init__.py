"""A vector for any text, from any table of word vectors, and the search among such vectors."""
