"""Why the cache missed, and what each miss cost."""
