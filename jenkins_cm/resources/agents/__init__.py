"""Where builds run: permanent agents, clouds, and the port that agents connect to."""
