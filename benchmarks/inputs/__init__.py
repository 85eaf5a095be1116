"""Seeded generators of the inputs that benchmarks and the demo use."""
