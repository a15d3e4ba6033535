# Two controllers from one manifest. With --sandbox, each gets a sandbox of its own.
controllers:
  east:
    url: https://east.ci.example.org
    token: !env EAST_TOKEN
    vars: {executors: 2}
  west:
    url: https://west.ci.example.org
    token: !env WEST_TOKEN
    vars: {executors: 0}

include: teams.yaml

resources:
  - num_executors: !template "{{ executors }}"

  # Worked out for the first controller, and given to all.
  - fact: release
    value: !command [echo, "2.4"]
    run_once: true

  # Goes to the delegate alone, which need not be declared.
  - fact: port
    value: !template "{{ item.value }}"
    for_each: {database: 5432, cache: 6379}
    delegate_to: !template "{{ item.key }}"
    delegate_facts: true
    run_once: true

  - folder: Releases
    description: !template "Release {{ release }}, on Jenkins {{ facts.version }}"
    only_on: east

  # Alike for both controllers, so it is written once.
  - file: build/inventory.txt
    content: !template |
      {% for name in controllers -%}
      {{ name }}: Jenkins {{ controllers[name].facts.version }}
      {% endfor -%}
      database: port {{ controllers['database'].facts.port }}
