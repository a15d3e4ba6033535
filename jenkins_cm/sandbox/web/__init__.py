"""HTTP: the listener, logins and crumbs, routing, and the shapes of answers."""
