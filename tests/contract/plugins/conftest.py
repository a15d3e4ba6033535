import os

import pytest

from jenkins_cm.controller import update_sites
from tests.plugin_site import PluginSite


@pytest.fixture
def site(jenkins):
    site = PluginSite()
    jenkins.ui.do("/pluginManager/siteConfigure", data={"site": f"{site.url}/update-center.json"})
    if jenkins.real:
        # The test's site is unsigned, and Jenkins still holds what the last one offered.
        jenkins.groovy(
            "DownloadService.signatureCheck = false\n"
            "new File(Jenkins.get().rootDir, 'updates/default.json').delete()"
        )
    yield site
    site.close()
    if jenkins.real:  # Its warnings would show in the next test.
        jenkins.groovy("new File(Jenkins.get().rootDir, 'updates/default.json').delete()")


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(update_sites, "PAUSES", (0.01, 0.01))


@pytest.fixture
def names(jenkins):
    """A running Jenkins never forgets a plugin, so each test has names of its own."""
    mark = f"cm-test-{os.urandom(3).hex()}"
    yield [f"{mark}-{word}" for word in ("app", "lib", "base")]
    if jenkins.real:
        jenkins.groovy(
            "Jenkins.get().pluginManager.rootDir.eachFileMatch(~/cm-test-.*/) { it.delete() }"
        )
