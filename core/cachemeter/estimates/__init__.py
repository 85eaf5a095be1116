"""Monthly bills, break-even and the scenarios built on them."""
