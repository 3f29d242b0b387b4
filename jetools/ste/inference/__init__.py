"""Topics and vectors of new documents, with the model fixed."""
