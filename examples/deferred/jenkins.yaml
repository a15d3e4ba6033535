# Tags are evaluated late, so each sees the files and facts of the resources before it.
vars:
  description: Assembled by jenkins-cm

resources:
  - exec: make a key
    command: mkdir -p build && umask 077 && head -c 24 /dev/urandom | base64 > build/key
    creates: build/key

  # A plan shows this as "(known after apply)" until the key exists, and never shows the key.
  - file: build/key.sha256
    content: !sha256 [!secret [!file build/key]]
    require: exec:make a key

  - concat: build/hello.md5
  - fragment: hello
    target: build/hello.md5
    content: !md5 Hello

  # The job is ordered after the file that it reads, with no `require`.
  - job: assembled
    config_file: build/job.xml

  - concat: build/job.xml
    order: numeric
  - fragment: head
    target: build/job.xml
    order: 1
    content: !template "<project><description>{{ description | e }}</description><builders>"
  - fragment: step
    for_each: [make, make check]
    target: build/job.xml
    order: 5
    content: !template "<hudson.tasks.Shell><command>{{ item | e }}</command></hudson.tasks.Shell>"
  - fragment: tail
    target: build/job.xml
    order: 10
    content: </builders></project>
