import pytest

import jenkins_cm


@pytest.mark.parametrize(
    ("name", "text", "ref"),
    [
        ("plugins.txt", "git:5.7.0\n", "plugin:git"),
        ("jobs.groovy", "job('app')\n", "job_dsl:jobs.groovy"),
        ("casc.yaml", "jenkins: {numExecutors: 1}\n", "num_executors"),
    ],
)
def test_it_stands_for_a_manifest_with_that_one_source(local, name, text, ref):
    assert jenkins_cm.validate(local.write(name, text)) == [ref]
