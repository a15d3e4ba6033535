- property:
    name: keep-twenty-builds
    properties:
      - build-discarder:
          num-to-keep: 20
