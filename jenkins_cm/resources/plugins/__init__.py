"""What the `plugin` type and its restart share: versions, the inventory and the resolver."""
