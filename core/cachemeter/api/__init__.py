"""The HTTP API, served on the port of the app."""
