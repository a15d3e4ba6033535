"""The verbs of docs/bridge.md. Every module here is loaded, and registers its own."""
