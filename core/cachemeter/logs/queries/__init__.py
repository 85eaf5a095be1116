"""The explorer's views: each is SQL over one selection of the request table."""
