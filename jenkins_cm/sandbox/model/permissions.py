"""Jenkins' permissions: the name that people see, the id in XML, and what implies each."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from jenkins_cm.sandbox.home import Home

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
# Off unless a system property or a plugin switches them on. Until then they grant nothing.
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
    return frozenset(IDS[name] for name in (permission, implied_by(permission), ADMINISTER))


def implied_by(permission: str) -> str:
    return _IMPLIED_BY.get(permission, ADMINISTER)


def parse_grant(text: str) -> tuple[str, str, str]:
    """A matrix's `KIND:permission:sid`. With no kind, it is for a user or a group: EITHER."""
    kind, _, rest = text.partition(":")
    if kind not in ("USER", "GROUP", "EITHER"):
        kind, rest = "EITHER", text
    permission, _, sid = rest.partition(":")
    return kind, permission, sid


def switched_off(home: Home) -> set[str]:
    return set(OPTIONAL) - set(home.read("switched-on") or ())


def switch_on(home: Home, permissions: Iterable[str]) -> None:
    home.write("switched-on", sorted(set(OPTIONAL) - switched_off(home).difference(permissions)))
