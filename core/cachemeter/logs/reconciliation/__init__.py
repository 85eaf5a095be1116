"""Computed cost against a provider's bill, and what explains the gap."""
