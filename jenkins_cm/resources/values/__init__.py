"""Attribute values, whatever the type: as typed, laid over live ones, and compared."""
