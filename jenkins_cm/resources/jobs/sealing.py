"""What is left to do after an item was posted, above all to have its secrets encrypted on disk.

Creating an item stores the posted bytes, and so does an update on older versions. A secret in them
stays there in plain text until something saves the item.
"""

from __future__ import annotations

from collections.abc import Callable

from jenkins_cm.config_xml import Element
from jenkins_cm.controller import Controller, Forbidden, routes
from jenkins_cm.controller.configs import stored_config
from jenkins_cm.controller.versions import is_before


def seal(jenkins: Controller, path: str, warn: Callable[[str], None]) -> None:
    """Have Jenkins save an item that was just written. No request does only that."""
    route, needed = routes.item(path), "Job/Configure"
    try:
        if not keeps_posted_text(jenkins.version):
            jenkins.rest.post(route + "config.xml", xml=stored_config(jenkins, route))
            return
        found = jenkins.rest.get_json(route, "description,primaryView[description]") or {}
        if "primaryView" in found:  # For a folder, this form is its primary view's.
            found, needed = found["primaryView"] or {}, "View/Configure"
        form = {"description": found.get("description") or ""}
        jenkins.rest.post(route + "submitDescription", form=form)
    except Forbidden:
        warn(
            "its secrets stay in plain text on the controller's disk until someone saves it,"
            f" which needs {needed}"
        )


def is_reset_by_creation(root: Element) -> bool:
    """Whatever it is made with, a new matrix project takes the default execution strategy, and a
    new organization folder a trigger and properties. An update then sets them right.
    """
    return root.tag in ("matrix-project", "jenkins.branch.OrganizationFolder")


def keeps_posted_text(version: str) -> bool:
    """Whether Jenkins stores an update as it was posted, and answers a GET with that file."""
    lts_has_it = not is_before(version, "2.555.3") and is_before(version, "2.556")
    return version == "unknown" or (is_before(version, "2.568") and not lts_has_it)
