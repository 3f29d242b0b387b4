"""One module per task, with its data set readers."""
