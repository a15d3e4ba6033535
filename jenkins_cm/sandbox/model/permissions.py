"""Jenkins' permissions: the name that people see, the id in XML, and what implies each."""

from __future__ import annotations

from functools import cache

ADMINISTER = "Overall/Administer"

_GROUPS = {
    "Overall": ("hudson.model.Hudson", "Administer Read Manage SystemRead"),
    "Job": (
        "hudson.model.Item",
        "Build Cancel Configure Create Delete Discover ExtendedRead Move Read WipeOut Workspace",
    ),
    "Run": ("hudson.model.Run", "Artifacts Delete Replay Update"),
    "View": ("hudson.model.View", "Configure Create Delete Read"),
    "Agent": (
        "hudson.model.Computer",
        "Build Configure Connect Create Delete Disconnect ExtendedRead Provision",
    ),
    "SCM": ("hudson.scm.SCM", "Tag"),
    "Credentials": (
        "com.cloudbees.plugins.credentials.CredentialsProvider",
        "Create Delete ManageDomains Update UseItem UseOwn View",
    ),
}
IDS = {
    f"{group}/{name}": f"{owner}.{name}"
    for group, (owner, names) in _GROUPS.items()
    for name in names.split()
}
# Off unless a system property or a plugin switches them on. Here a grant of one always counts.
OPTIONAL = (
    "Overall/SystemRead",
    "Job/ExtendedRead",
    "Job/WipeOut",
    "Run/Artifacts",
    "Agent/ExtendedRead",
    "Credentials/UseItem",
    "Credentials/UseOwn",
)
# Every other permission is implied by Overall/Administer alone.
_IMPLIED_BY = {
    "Job/ExtendedRead": "Job/Configure",
    "Job/Discover": "Job/Read",
    "Run/Replay": "Job/Configure",
    "Agent/ExtendedRead": "Agent/Configure",
    "Agent/Connect": "Agent/Disconnect",
}


@cache
def granting(permission: str) -> frozenset[str]:
    """The ids of which any one gives this permission."""
    return frozenset(
        IDS[name] for name in (permission, _IMPLIED_BY.get(permission, ADMINISTER), ADMINISTER)
    )
