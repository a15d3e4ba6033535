"""Make a running Jenkins controller match a manifest, and keep it so."""

__version__ = "0.1.0"
