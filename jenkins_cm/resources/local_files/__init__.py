"""What `file` and `concat` are made of."""
