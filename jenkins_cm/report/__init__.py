"""One result, shown in several formats."""
