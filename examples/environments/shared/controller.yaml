# What every environment has. Each gives `stage`, and may give its own `jdks`.
vars:
  jdks: [17, 21]

include:
  - file: team.yaml
    vars: {team: web}
  - file: team.yaml
    vars: {team: payments, systems: [linux, windows]}

resources:
  - num_executors: 2

  - setting: jenkins
    values:
      systemMessage: !template "This is {{ stage }}. It is managed by jenkins-cm."
      quietPeriod: 5
      environment:
        STAGE: !template "{{ stage }}"

  - pipeline: playground
    script: echo 'Try things here'
