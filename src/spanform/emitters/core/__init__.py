"""What emitters are made of."""
