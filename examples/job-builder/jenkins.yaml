# Existing Job Builder YAML, unchanged, with a plan and drift correction on top.
#
# Try it:  jenkins-cm apply examples/job-builder/jenkins.yaml --sandbox

resources:
  - job_builder: jobs
