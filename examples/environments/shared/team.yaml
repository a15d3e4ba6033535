# One team's folder. The include gives `team`, and may give its own `systems`.
vars:
  systems: [linux]

resources:
  - folder: !template "{{ team }}"

  - pipeline: !template "{{ team }}/test-{{ item.os }}-jdk{{ item.jdk }}"
    for_each: !product
      os: !template "{{ systems }}"
      jdk: !template "{{ jdks }}"
    script: !template "node('{{ item.os }}') { echo 'Testing on JDK {{ item.jdk }}' }"

  - pipeline: !template "{{ team }}/deploy"
    script: !template "echo 'Deploying {{ team }} to {{ stage }}'"
    log_rotation: {builds: 10, days: 90}
