"""Files, commands and facts, on the machine where jenkins-cm runs."""
