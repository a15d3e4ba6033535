import pytest

TWO = "controllers: {east: {vars: {teams: [a, b]}}, west: }"
OUTPUTS = "{{ r.results | rejectattr('skipped') | map(attribute='stdout') | join(',') }}"


def test_items_that_finish_out_of_order_are_all_registered_in_order(local):
    wait = "while [ {{ item }} = a -a ! -e b ]; do sleep .01; done; [ {{ item }} = b ] || sleep .1"
    local.declare(f"""
        - exec: each
          command: !template "{wait}; touch {{{{ item }}}}; echo {{{{ item }}}}"
          for_each: [a, b]
          timeout: 20
          register: r
        - {{file: out, content: !template "{OUTPUTS}"}}
    """)
    local.converge("--parallel", "4")
    assert local.read("out") == "a,b"


def test_a_loop_that_builds_on_its_own_fact_keeps_its_order_in_parallel(local):
    local.declare(
        """
        - fact: text
          value: !join [!template "{{ text }} {{ item }}", !command [sleep, !template "{{ item }}"]]
          for_each: [0.1, 0.01, 0]
        - {file: out, content: !fact text}
        """,
        top="vars: {text: go}",
    )
    local.converge("--parallel", "4")
    assert local.read("out") == "go 0.1 0.01 0"


@pytest.mark.parametrize(
    ("loop", "expected"),
    [
        ("for_each: [a, b], when: item == 'a'", "false 2 a"),
        ("for_each: [a, b], when: false", "true 2 "),
        ("for_each: []", "true 0 "),
        ("for_each: !template '{{ more }}', when: more is defined", "true 0 "),
    ],
)
def test_a_loop_counts_as_skipped_only_if_no_item_ran(local, loop, expected):
    summary = "{{ r.skipped }} {{ r.results | length }} " + OUTPUTS
    local.declare(
        f"- {{exec: each, command: !template 'echo {{{{ item }}}}', register: r, {loop}}}",
        f'- {{file: out, content: !template "{summary}"}}',
    )
    local.converge()
    assert local.read("out") == expected


def test_a_refresh_stays_owed_when_its_loop_grows(local):
    def declare(items):
        local.declare(f"""
            - {{file: conf, content: x, notify: "exec:reload"}}
            - {{exec: reload, command: "true", refreshonly: true, for_each: {items}}}
        """)

    declare("[a]")
    local.converge("--tags", "file")
    declare("[a, b]")
    assert local.converge().refreshed == ["exec:reload[a]"]


def test_an_entry_needs_no_variable_on_a_controller_that_it_is_not_for(local):
    local.declare(
        "- {file: !template '{{ item }}', for_each: !template '{{ teams }}', only_on: east}",
        "- {exec: 'true', require: !template 'file:{{ teams[0] }}', only_on: east}",
        top=TWO,
    )
    assert local.converge().changed == ["file:a", "file:b", "exec:true"]


def test_a_name_need_not_be_defined_where_when_is_false(local):
    local.declare("""
        - {file: !template "{{ extra }}", when: extra is defined}
        - file: !template "{{ item.path }}"
          for_each: [{path: a}, {other: b}]
          when: item.path is defined
    """)
    assert local.converge().changed == ["file:a"]
    assert local.converge("--var", "extra=e").changed == ["file:e"]
