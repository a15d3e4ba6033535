"""Which steps a declaration takes, worked out without a controller."""

from itertools import product

import pytest
import yaml

from jenkins_cm.errors import ResourceError
from jenkins_cm.resources.plugins.installed import Archive, InstalledPlugins
from jenkins_cm.resources.plugins.release import Dependency, Release
from jenkins_cm.resources.plugins.resolver import Requirement, resolve
from jenkins_cm.resources.plugins.versions import older
from tests.plugin_site import archive, ranked_versions
from tests.support import FIXTURES

CASES = yaml.safe_load((FIXTURES / "plugins/resolution.yaml").read_text())


def release(text, core=None):
    name, version, *needs = text.removesuffix(" off").split()
    dependencies = (Dependency(*one.rstrip("?").split(":"), one.endswith("?")) for one in needs)
    url = f"https://updates.example.org/{name}/{version}/{name}.hpi"
    return Release(name, version, tuple(dependencies), core, url=url)


class Catalogue:
    core = "2.500.1"

    def __init__(self, releases):
        self.releases = {one.name: one for one in releases}

    def offer(self, name, at_least=None):
        if name not in self.releases:
            raise ResourceError(f"no {name}")
        return self.releases[name]

    def examine(self, release):
        return release


def shown(step):
    if step.new is None:
        return f"{step.name} gone"
    return f"{step.name} {step.new.release.version}{'' if step.new.enabled else ' off'}"


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_steps(case):
    installed = [
        Archive(release(one), not one.endswith(" off")) for one in case.get("installed", [])
    ]
    installed = InstalledPlugins({one.release.name: one for one in installed}, {})
    catalogue = Catalogue(map(release, case.get("offered", [])))
    requirements = {
        n: Requirement(n, **{"selected": True} | rest) for n, rest in case["declared"].items()
    }

    def steps(installed):
        first = next(iter(requirements.values()))
        return resolve(
            first, lambda name: requirements.get(name, Requirement(name)), installed, catalogue
        )

    if "error" in case:
        with pytest.raises(ResourceError) as raised:
            steps(installed)
        assert case["error"] in str(raised.value)
    else:
        assert list(map(shown, steps(installed))) == case["steps"]
        assert steps(installed.after(steps(installed))) == []


def test_a_plugin_for_a_newer_jenkins_is_refused():
    catalogue = Catalogue([release("app 1", core="2.501")])
    with pytest.raises(ResourceError, match=r"app 1 needs Jenkins 2\.501, and this is 2\.500\.1"):
        resolve(Requirement("app"), Requirement, InstalledPlugins({}, {}), catalogue)


def test_an_earlier_version_is_fetched_from_beside_the_listed_one():
    catalogue = Catalogue([release("app 2.0")])
    (step,) = resolve(
        Requirement("app", version="1.10"), Requirement, InstalledPlugins({}, {}), catalogue
    )
    assert step.new.release.url == "https://updates.example.org/app/1.10/app.hpi"


def test_versions_are_in_jenkins_order():
    for (rank, version), (other_rank, other) in product(ranked_versions(), repeat=2):
        assert older(version, other) == (rank < other_rank), (version, other)


def test_an_archive_with_folded_lines_is_read_whole():
    needs = [f"dependency-number-{number}:1.{number}" for number in range(9)] + ["extra:2.0?"]
    found = Release.from_archive(archive("app", "1.10", needs), "app.hpi")
    assert (found.name, found.version, found.required_core) == ("app", "1.10", "2.400")
    assert found.dependencies[8:] == (
        Dependency("dependency-number-8", "1.8"),
        Dependency("extra", "2.0", optional=True),
    )


@pytest.mark.parametrize(
    "data", [b"", b"<html>404</html>", archive("app", "1")[:-30], archive("", "1")]
)
def test_what_is_not_a_plugin_is_refused_by_name(data):
    with pytest.raises(ResourceError, match=r"app\.hpi is not a plugin"):
        Release.from_archive(data, "app.hpi")
