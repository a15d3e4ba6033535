"""Where Configuration as Code sets, at each start of Jenkins, what a resource manages too.

Only its keys are known. Its values may be secret, and never leave the controller.
"""

from __future__ import annotations

from jenkins_cm.controller.controller import Obstacle
from jenkins_cm.controller.startup import Casc
from jenkins_cm.manifest.steps import Step
from jenkins_cm.resources.turn import Turn

_USERS = "jenkins.securityRealm.local.users"


def warn(turn: Turn, step: Step, *, changing: bool) -> None:
    """Only an administrator's first contact tells of it."""
    if step.kind.casc_keys(step.declared) and not step.from_casc:
        overview = turn.shared(__name__, turn.jenkins.overview)
        if found := overlap(overview.casc if overview else None, step, changing=changing):
            turn.warn(str(found))


def overlap(casc: Casc | None, step: Step, *, changing: bool) -> Obstacle | None:
    if casc is None or step.from_casc or not (own := step.kind.casc_keys(step.declared)):
        return None
    known = {key.lower(): key for key in casc.keys}
    known |= {f"{_USERS}.{user}".lower(): _USERS for user in casc.users}
    if keys := sorted({known[key.lower()] for key in own if key.lower() in known}):
        return Obstacle(
            f"Configuration as Code sets {', '.join(keys)} at each start of Jenkins, which undoes"
            " what is declared here unless the two agree",
            "manage it in one place",
        )
    if casc.unread and changing:
        return Obstacle(
            "Configuration as Code may undo this at the next start of Jenkins: not all of its"
            " sources could be read",
            "check that it does not set this too",
        )
    return None
