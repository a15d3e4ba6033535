- defaults:
    name: global
    properties:
      - build-discarder:
          num-to-keep: 20

- builder:
    name: make
    builders:
      - shell: make {target}
