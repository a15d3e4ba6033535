"""What the `credentials` type is made of: kinds, domains, and the stores that hold them."""
