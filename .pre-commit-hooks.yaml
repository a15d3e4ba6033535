- id: jenkins-cm-validate
  name: jenkins-cm validate
  description: Checks a manifest and the files that it names, with no controller.
  language: python
  entry: jenkins-cm validate
  # A manifest may read a file of any kind, and the removal of one may break it too.
  always_run: true
  pass_filenames: false
