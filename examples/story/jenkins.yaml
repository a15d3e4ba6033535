# A user, executors, a directory realm, two folders, and Job Builder run when the inner one changes.
# The passwords' defaults are for the sandbox: drop them before you point this at a real controller.
resources:
  - user: johndoe
    full_name: John Doe
    email: john@example.org
    password: !env [JOHN_PASSWORD, practice-password]

  - num_executors: 2

  - security_realm: hudson.plugins.active_directory.ActiveDirectorySecurityRealm
    arguments:
      - domain.local                      # domain
      - SITE                              # site
      - CN=svc,DC=domain,DC=local         # bind name
      - !env [AD_PASSWORD, practice-bind] # bind password
      - dc01,dc02                         # servers

  - job: Keystone
    config_file: folder.xml
    enable: true

  - job: Keystone/InfraDev
    config_file: folder.xml
    enable: true
    notify: exec:testing.yaml

  - exec: testing.yaml
    command: sh job-builder.sh update testing.yaml
    login: true
    refreshonly: true
