# Waiting for a service. The probe stands in for one that answers at the third try.
resources:
  - exec: wait for the service
    command: |
      mkdir -p build && echo try >> build/tries
      test "$(wc -l < build/tries)" -ge 3 && echo ready
    until: result.stdout == 'ready'
    retries: 5
    delay: 0.1
    timeout: 10s
    changed_when: result.attempts > 1 # Only having had to wait is a change,
    register: service
    notify: exec:announce             # so only that is announced.

  - exec: announce
    command: [sh, -c, 'echo "up after $0 tries" > build/status', !fact service.attempts]
    refreshonly: true

  # Running out of attempts is no failure here: failed_when decides.
  - exec: ask an optional mirror
    command: exit 7
    until: result.rc == 0
    retries: 1
    delay: 0
    failed_when: false
    changed_when: false
