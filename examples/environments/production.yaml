# Production: nothing builds on the controller, and deploys come from Git.
include: shared/controller.yaml

vars:
  stage: production

resources:
  - num_executors: 0
    override: true

  # The shared entry sets quietPeriod too, so this one must say that it overrides.
  - setting: jenkins
    override: true
    values:
      quietPeriod: 30
      environment: {CHANGE_BOARD: "https://changes.example.org"}

  - pipeline: !template "{{ item }}/deploy"
    for_each: [web, payments]
    override: true
    script: null
    git: {url: !template "https://git.example.org/{{ item }}.git", branch: main}
    log_rotation: {builds: 200}

  - pipeline: playground
    override: true
    ensure: absent
