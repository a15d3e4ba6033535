from jenkins_cm.cli import program

program()
