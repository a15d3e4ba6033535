"""Credentials, with their stores, domains and kinds."""
