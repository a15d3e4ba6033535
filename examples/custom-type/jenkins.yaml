# `maintenance` comes from the package in this folder. Install it beside jenkins-cm first:
#
#   pip install ./examples/custom-type
#   jenkins-cm apply --sandbox examples/custom-type/jenkins.yaml

resources:
  - maintenance: builder-1
    reason: New disks until Friday

  - node: builder-1
    remote_directory: /srv/jenkins
