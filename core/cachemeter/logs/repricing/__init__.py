"""What logged requests would cost at other prices."""
