# The official image as the contract suite wants it: empty, with one account, on loopback only.
FROM jenkins/jenkins:lts-jdk21
RUN jenkins-plugin-cli --plugins \
    active-directory cloudbees-folder credentials-binding git github-branch-source junit ldap \
    mailer matrix-auth matrix-project pipeline-groovy-lib role-strategy ssh-slaves sshd \
    workflow-basic-steps workflow-cps workflow-durable-task-step workflow-job workflow-multibranch
COPY secure.groovy /usr/share/jenkins/ref/init.groovy.d/
ENV JAVA_OPTS=-Djenkins.install.runSetupWizard=false JENKINS_OPTS=--httpListenAddress=127.0.0.1
