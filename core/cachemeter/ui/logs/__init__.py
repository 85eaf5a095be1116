"""The views of the Logs page."""
