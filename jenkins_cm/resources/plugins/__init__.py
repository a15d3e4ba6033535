"""Plugins, and the restart that they share."""
