"""Turning logged prompts into the runs of tokens that they share."""
