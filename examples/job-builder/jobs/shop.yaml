- job:
    name: shop
    project-type: folder
    description: The web shop.
    properties: []

- job-template:
    name: "{service}-test"
    folder: shop
    description: Tests {service}.
    parameters:
      - string: {name: REVISION, default: main}
    triggers:
      - timed: H 2 * * *
    builders:
      - shell: !include-raw-verbatim: scripts/prepare.sh
      - make: {target: "test-{service}"}

- project:
    name: services
    service: [basket, checkout]
    jobs: ["{service}-test"]

- job:
    name: release
    folder: shop
    project-type: pipeline
    sandbox: true
    dsl: |
      echo 'Releasing the shop'

- view:
    name: Tests
    view-type: list
    regex: .*-test
    recurse: true
