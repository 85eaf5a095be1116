"""One module for each comparison. Its `run` yields the rows of the results."""
