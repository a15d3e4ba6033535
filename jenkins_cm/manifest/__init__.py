"""YAML in, checked resources out: each with its file and line, for each controller and item."""
