"""Git and GitHub both have a BranchDiscoveryTrait."""

import pytest

from jenkins_cm.resources.providers.describable.overlay import afresh

CLASS = "org.jenkinsci.plugins.github_branch_source.BranchDiscoveryTrait"
LIVE = {"$class": CLASS, "$symbol": "gitHubBranchDiscovery", "strategyId": 1}


@pytest.mark.parametrize(
    ("declared", "wanted"),
    [
        ("branchDiscoveryTrait", {"$class": CLASS}),
        ({"branchDiscoveryTrait": {"strategyId": 3}}, {"$class": CLASS, "strategyId": 3}),
        ("gitHubBranchDiscovery", "gitHubBranchDiscovery"),
        ("gitBranchDiscovery", "gitBranchDiscovery"),
    ],
)
def test_a_short_name_that_fits_the_live_class_stands_for_it(declared, wanted):
    assert afresh([declared], [LIVE]) == [wanted]
