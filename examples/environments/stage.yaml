# Stage: only the newest JDK is tested, and the web team's deploys are switched off.
include: shared/controller.yaml

vars:
  stage: stage
  jdks: [21]

resources:
  # One job of the several that shared/team.yaml declares.
  - pipeline: web/deploy
    override: true
    enable: false
