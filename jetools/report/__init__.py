"""One self-contained HTML page about a model. Python gathers the data; assets/ draws it."""
