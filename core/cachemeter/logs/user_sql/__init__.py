"""Users' own SQL over the request table."""
