"""Topics and word use across the groups or periods that a field of the documents defines."""
