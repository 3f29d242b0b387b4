"""From text to tokens, and the hash tables that count and number them."""
