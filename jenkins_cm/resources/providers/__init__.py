"""How a resource is compared and written. Each type uses one, and neither knows a type."""
