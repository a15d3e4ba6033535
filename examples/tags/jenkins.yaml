# Edit a file under templates/, then: jenkins-cm apply --tags foo
# The exec fires once, however many files changed. Leave it out with --skip-tags exec, and the
# refresh stays owed until a run selects it.
resources:
  - file: build/templates
    source: templates
    recurse: true
    purge: true
    mode: 0644
    tags: foo
    notify: exec:publish

  - exec: publish
    command: date >> build/published.log
    refreshonly: true
    tags: foo

  - file: build/NOTICE
    content: Not tagged foo, so --tags foo leaves it alone.
