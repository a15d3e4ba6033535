"""Order, selection and refresh events among steps. Knows nothing of Jenkins."""
