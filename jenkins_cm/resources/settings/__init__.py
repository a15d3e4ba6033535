"""What the `setting` type is made of."""
