"""`scan-topics`: trains several numbers of topics on one corpus, and compares them."""
