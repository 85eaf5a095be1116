"""Logs that hold prompts: their tokens, where they part ways, and the fix."""
