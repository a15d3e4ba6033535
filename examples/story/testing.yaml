- job:
    name: Keystone/InfraDev/testing
    description: Made by Job Builder.
    builders:
      - shell: make test
