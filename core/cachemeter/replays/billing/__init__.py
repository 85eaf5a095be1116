"""What the replayed requests cost: with no cache, and under each of a provider's lifetimes."""
