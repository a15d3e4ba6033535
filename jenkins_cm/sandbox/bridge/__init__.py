"""The verbs of docs/contributing/bridge.md. Every module here is loaded, and registers its own."""
