"""The inputs and views of the Replay page."""
