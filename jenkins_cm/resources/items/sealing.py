"""Making Jenkins encrypt an item's secrets on its disk.

Creating an item stores the posted bytes, and so does an update on older versions. A secret in them
stays there in plain text until something saves the item.
"""

from __future__ import annotations

from jenkins_cm.config_xml import Element, get_text
from jenkins_cm.controller import Controller, Forbidden, routes
from jenkins_cm.controller.versions import is_before
from jenkins_cm.errors import ResourceError


def seal(jenkins: Controller, path: str, config: Element) -> None:
    """Setting the description that it has saves the item, and starts no scan or build."""
    description = get_text(config.find("description"))
    try:
        jenkins.rest.post(
            routes.item(path) + "submitDescription", form={"description": description}
        )
    except Forbidden:
        raise ResourceError(
            "it was created, but its secrets stay in plain text on the controller's disk until it"
            " is saved, which needs Job/Configure; have someone save it"
        ) from None


def keeps_posted_text(version: str) -> bool:
    """Whether Jenkins stores an update as it was posted, and answers a GET with that file."""
    lts_has_it = not is_before(version, "2.555.3") and is_before(version, "2.556")
    return version == "unknown" or (is_before(version, "2.568") and not lts_has_it)
