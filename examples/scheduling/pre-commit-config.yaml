# Copy to .pre-commit-config.yaml, with the place and the tag or commit of your jenkins-cm.
repos:
  - repo: https://git.example.org/tools/jenkins-cm.git
    rev: v0.1.0
    hooks:
      - id: jenkins-cm-validate
        args: [jenkins.yaml]
        # For a manifest with a `job_builder` in it:
        # additional_dependencies: ["jenkins-job-builder>=6.5,<7", "setuptools<82"]
