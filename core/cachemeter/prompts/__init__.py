"""What a prompt wastes, and the rewrite that fixes it."""
