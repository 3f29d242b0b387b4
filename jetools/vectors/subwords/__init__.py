"""What spelling says about a word: a prior on trained vectors, and guesses for unseen words."""
