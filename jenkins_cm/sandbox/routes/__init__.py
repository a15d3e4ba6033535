"""The URLs that the sandbox answers. Every module here is loaded, and registers its own."""
