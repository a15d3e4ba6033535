# Existing Job DSL scripts, unchanged, with a plan and drift correction in place of a seed job.
#
# It needs a real controller with the Job DSL plugin, since the sandbox runs no Groovy.
# Try it:  jenkins-cm plan examples/job-dsl/jenkins.yaml

owner: shop
prune: true

resources:
  - job_dsl: jobs
    classpath: src
    variables:
      GIT_HOST: git.example.org
