"""What models cost, and the caps on that."""
