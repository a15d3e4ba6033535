"""Runs the real Jenkins Job Builder, apart from this process, to turn its YAML into XML."""
