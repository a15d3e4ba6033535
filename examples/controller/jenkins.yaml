# Takes a new, open Jenkins to a secured, working controller. A second run changes nothing.
#
#   set -a; . examples/controller/example.env; set +a
#   jenkins-cm apply --sandbox examples/controller/jenkins.yaml
#
# For a real one, set JENKINS_URL, use secrets of your own, and leave out --sandbox.
# The order here is for reading: plugins go first, then users, the realm and authorization.

controller:
  # An open Jenkins ignores the login. The run declares it below, and goes on with it.
  username: admin
  token: !env ADMIN_API_TOKEN
  allow_restart: true

resources:
  # Plugins, each with what it depends on
  - plugin: cloudbees-folder
  - plugin: git
  - plugin: mailer
  - plugin: matrix-auth
  - plugin: plain-credentials
  - plugin: workflow-multibranch
  - plugin: cvs
    ensure: absent

  # Security
  - user: admin
    full_name: Administrator
    password: !env ADMIN_PASSWORD
    api_tokens:
      jenkins-cm: !env ADMIN_API_TOKEN

  - user: johndoe
    full_name: John Doe
    email: john@example.org
    password: !env JOHN_PASSWORD

  - security_realm: local
    arguments: {allowsSignup: false}

  - authorization_strategy: globalMatrix
    grants:
      users:
        admin: [Overall/Administer]
      groups:
        authenticated: [Overall/Read, Job/Read, Job/Build, View/Read]

  # Settings
  - num_executors: 0
  - agent_port: 50000

  - setting: jenkins
    values:
      systemMessage: Managed by jenkins-cm. Changes made here are put back.
      quietPeriod: 10
      labels: [controller]
      environment: {LANG: C.UTF-8}

  - setting: location
    values:
      url: https://ci.example.org/
      adminAddress: ci@example.org

  - setting: mailer
    values:
      smtpHost: smtp.example.org
      useTls: true
      authentication: {username: ci, password: !env SMTP_PASSWORD}

  - setting: jdk
    values:
      installations:
        - {name: "21", home: /usr/lib/jvm/java-21}

  # Agents
  - node: linux-1
    remote_directory: /srv/agent
    labels: [linux, docker]
    executors: 4
    environment: {DOCKER_BUILDKIT: "1"}

  # Credentials
  - credentials: git
    kind: username_password
    username: ci
    password: !env GIT_PASSWORD

  - credentials: deploy
    store: payments
    kind: secret_text
    secret: !env DEPLOY_TOKEN

  # Jobs and views
  - folder: payments
    display_name: Payments

  - pipeline: payments/release
    git: {url: "https://git.example.org/payments.git", branch: main, credentials_id: git}
    log_rotation: {builds: 30}

  - view: Releases
    regex: .*release
    recurse: true

  # Anything else is Groovy. The sandbox runs none, and has the plugin already, so there this idles.
  - groovy: note the new Git plugin in the system log
    script: java.util.logging.Logger.getLogger('ci.changes').info(args.message)
    args: {message: The Git plugin was changed by jenkins-cm}
    refreshonly: true
    subscribe: plugin:git
