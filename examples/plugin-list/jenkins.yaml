# The plugins.txt of a Docker image, used as it is.
#
#   jenkins-cm plan --sandbox             what is missing, and what the update site warns of
#   jenkins-cm lock --sandbox             writes plugins.lock, which runs then obey
#   jenkins-cm apply --sandbox
#   jenkins-cm lock --sandbox --upgrade junit
#
# The sandbox's archives are stand-ins, so delete its plugins.lock before you try a real controller.
controller:
  allow_restart: true

resources:
  - plugin_list: plugins.txt
