vars:
  teams: [Payments, Search]

resources:
  - folder: !template "{{ item }}"
    description: !template "{{ item }} on {{ controller.name }}"
    for_each: !template "{{ teams }}"
    when: item != 'Payments' or controller.name == 'east'
