"""The Estimate page's inputs and views."""
