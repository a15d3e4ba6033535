"""The controller's own configuration, and scripts that run on it."""
