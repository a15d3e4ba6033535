- builder:
    name: test
    builders:
      - shell: npm test

- job:
    name: search-test
    properties: [keep-twenty-builds]
    builders: [test]
