"""A run: loads a manifest, opens its controllers, and gives each resource its turn."""
