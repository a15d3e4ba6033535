"""Jenkins Job Builder's YAML, rendered apart from this process, or the XML that it has written."""
