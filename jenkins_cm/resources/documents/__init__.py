"""What `view` and `node` share: one `config.xml`, declared by attributes or as XML."""
