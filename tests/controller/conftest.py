from tests.controller.scripted import bare, pauses, server

__all__ = ["bare", "pauses", "server"]
