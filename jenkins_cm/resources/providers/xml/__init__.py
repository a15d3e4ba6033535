"""For jobs, views and nodes: receipt, rules, round trip, merge, read back."""
