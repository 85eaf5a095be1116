"""The inputs and views of the Prompt page."""
