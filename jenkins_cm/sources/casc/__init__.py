"""The YAML of the Configuration as Code plugin (JCasC), read as that plugin reads it."""
