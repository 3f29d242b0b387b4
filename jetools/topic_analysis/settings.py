"""The ways to rank a topic's words and bigrams. The first is the usual one."""

RANKINGS = ("relevance", "paper")
