"""Faults in `plugin` and `setting` entries that are found without a controller."""

import pytest

from tests.plugin_site import archive


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("{plugin: 'git:5.2'}", "the version as 'version'"),
        ("{plugin: ../git}", "short name"),
        ("{plugin: git, version: '>=5'}", "one exact version"),
        ("{plugin: app, source: app.hpi, checksum: abc}", "64 hex digits"),
        (f"{{plugin: app, checksum: {'a' * 64}}}", "needs 'source'"),
        (f"{{plugin: app, source: app.hpi, checksum: {'a' * 64}}}", "app.hpi has the checksum"),
        ("{plugin: app, source: app.hpi, version: latest}", "leave 'source' out"),
        ("{plugin: app, source: app.hpi, version: 2.0}", "holds version 1.0, not 2.0"),
        ("{plugin: other, source: app.hpi}", "is the plugin app, not other"),
        ("{plugin: app, source: jenkins.yaml}", "is not a plugin"),
        ("{plugin: app, source: gone.hpi}", "gone.hpi"),
        ("{plugin: app, source: 'ftp://example.org/app.hpi'}", "http or https"),
        ("{setting: jenkins}", "values"),
        ("{setting: jenkins, ensure: absent, values: {}}", "present"),
        ("{setting: jenkins, values: {numExecutors: 2}}", "num_executors"),
        ("{setting: jenkins, values: {labels: [a], labelString: b}}", "not both"),
        ("{setting: jenkins, values: {labels: {a: b}}}", "a list of labels"),
        ("{setting: jenkins, values: {environment: [A=1]}}", "name of each variable"),
        ("{setting: jenkins, values: {environment: {A: []}}}", "name of each variable"),
        ("{setting: jenkins, values: {environment: {http_proxy: a, HTTP_PROXY: a}}}", "case"),
    ],
)
def test_a_wrong_entry_is_reported_with_its_line(local, entry, words):
    local.write("app.hpi", archive("app", "1.0"))
    local.declare(f"- {entry}")
    run = local.cli("validate", local.manifest)
    assert run.exit_status == 1
    assert "jenkins.yaml:2" in run.output
    assert words in run.output
