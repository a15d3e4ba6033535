"""What `exec` and `groovy` are made of."""
