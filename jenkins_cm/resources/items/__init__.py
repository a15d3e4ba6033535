"""What every type of job and folder shares. `item.Item` is the way in."""
