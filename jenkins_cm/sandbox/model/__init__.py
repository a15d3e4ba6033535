"""What a controller holds, one subject a module. Knows nothing of HTTP."""
