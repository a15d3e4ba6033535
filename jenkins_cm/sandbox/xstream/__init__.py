"""What Jenkins' serialiser does to XML: parse it, load it into classes, write it again."""
