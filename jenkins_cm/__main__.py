from jenkins_cm.cli import main

main(prog_name="jenkins-cm")
