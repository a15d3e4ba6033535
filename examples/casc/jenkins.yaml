# The JCasC files stay as they are. `jenkins-cm plan casc` needs no manifest at all; one is for
# options, and for what JCasC cannot say.
resources:
  - casc: casc
    variables: {DOMAIN: example.org}

  - folder: Team
    description: Not from JCasC
