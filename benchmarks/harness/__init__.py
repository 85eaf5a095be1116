"""What every comparison shares: clocks, peers, the agreement check and the tables."""
