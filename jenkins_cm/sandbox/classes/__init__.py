"""The Java classes that the sandbox knows. Every module here lists some as `CLASSES`."""
