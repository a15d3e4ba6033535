- builder:
    name: test
    builders:
      - shell: make check

- job:
    name: payments-test
    properties: [keep-twenty-builds]
    builders: [test]
