"""Users, the security realm and the authorization strategy."""
