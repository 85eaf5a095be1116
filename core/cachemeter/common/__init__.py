"""Plumbing that every part shares: errors, validation, numbers as text, files."""
