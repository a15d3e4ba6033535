# Development: the shared definition as it is. stage.yaml and production.yaml change parts of it.
include: shared/controller.yaml

vars:
  stage: dev

resources:
  # Merges with the shared entry, since no field or variable is given twice.
  - setting: jenkins
    values:
      environment: {LOG_LEVEL: debug}
