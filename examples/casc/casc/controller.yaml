jenkins:
  systemMessage: Configured as code
  numExecutors: ${EXECUTORS:-0}
  securityRealm:
    local:
      allowsSignup: false
      users:
        - id: jane
          name: Jane Doe
          password: ${JANE_PASSWORD}
  globalNodeProperties:
    - envVars:
        env:
          - key: LANG
            value: C.UTF-8
  nodes:
    - permanent:
        name: linux-1
        remoteFS: /srv/agent
        labelString: linux docker
        launcher: inbound
  views:
    - all:
        name: all
    - list:
        name: Releases
        includeRegex: .*-release

unclassified:
  location:
    url: https://ci.${DOMAIN}
    adminAddress: ci@${DOMAIN}
