"""Which rate applies to a token, and the rules of each provider's cache."""
