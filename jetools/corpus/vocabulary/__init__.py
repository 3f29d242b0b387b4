"""The words that a model knows: counting, merging and loading them."""
