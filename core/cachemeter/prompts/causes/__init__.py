"""One module for each way to lose the cache. Each finds its cause in a sample, and fixes it."""
