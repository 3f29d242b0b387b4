"""One module for each task: what is measured on each item of a data set."""
