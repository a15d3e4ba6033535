"""The lists of Jenkins' plugin installation manager, which its Docker image uses."""
