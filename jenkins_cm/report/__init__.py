"""One result, shown in several formats."""

FORMATS = ("text", "json", "junit", "markdown", "html", "prometheus")
