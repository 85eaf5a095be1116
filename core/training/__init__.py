"""Trains the network that judges sentences. It is not part of the installed package."""
