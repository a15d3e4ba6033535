"""What the types `user`, `security_realm` and `authorization_strategy` are made of."""
