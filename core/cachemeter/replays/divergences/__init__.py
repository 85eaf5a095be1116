"""Where prompts that should share a prefix diverge, and what fixing that gains."""
