"""For settings, clouds, security and credentials by class: overlay, build, compare, set."""
