# One team's jobs, seeded from its repository by a login that may only manage jobs.
# The controller and the login come from JENKINS_URL, JENKINS_USER_ID and JENKINS_API_TOKEN.
#
# Try it:  jenkins-cm apply examples/ci-seeding/jenkins.yaml --sandbox

# Everything below is marked as this team's. A marked job that leaves this file is deleted.
owner: payments
prune: true

resources:
  - folder: payments
    display_name: Payments
    description: Seeded from the payments repository. Edits made here are undone.

  - multibranch: !template "payments/{{ item }}"
    for_each: [api, ledger]
    sources:
      - url: !template "https://git.example.org/payments/{{ item }}.git"
        include: [main, "release/*"]
    scan_interval: 1d
    orphans: {days: 7}

  - pipeline: payments/deploy
    git: {url: "https://git.example.org/payments/deploy.git", branch: main}
    script_path: ci/deploy.groovy
    parameters:
      - {name: TARGET, kind: choice, choices: [staging, production]}
      - {name: VERSION, description: The release to deploy., trim: true}
    log_rotation: {builds: 50}
    concurrent: false

  - pipeline: payments/smoke-test
    script_file: pipelines/smoke-test.groovy
    parameters:
      - {name: TARGET, default: staging}
    triggers:
      - cron: H 5 * * 1-5
      - upstream: deploy
    log_rotation: {days: 14}

  # A change to the smoke test is tried at once, and the merge goes red if it fails.
  - build: payments/smoke-test
    subscribe: job:payments/smoke-test
    parameters: {TARGET: staging}
    wait: true
    timeout: 10m
