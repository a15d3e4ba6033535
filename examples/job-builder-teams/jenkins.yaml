# A folder of Job Builder YAML for each team, and a folder of XML from another generator.
#
# Try it:  jenkins-cm apply examples/job-builder-teams/jenkins.yaml --sandbox

resources:
  # Each team's folder is rendered apart, with macros.yaml, so both can have a macro named `test`.
  - job_builder: macros.yaml:teams/*

  # As from `jenkins-jobs test --config-xml -o rendered`. This needs no Job Builder.
  - job_builder: rendered
