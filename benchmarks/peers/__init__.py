"""Scripts that do the same work with another tool, each run in that tool's own environment."""
