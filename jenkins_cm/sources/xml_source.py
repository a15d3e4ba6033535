"""What the sources share that give jobs and views as XML."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pydantic import Field, field_validator

from jenkins_cm.resources.base import Resource
from jenkins_cm.resources.turn import Turn
from jenkins_cm.resources.values.given_xml import sound_xpaths

FAMILIES = ("job", "view")


class XmlSource(Resource):
    ignore: list[str] = Field(
        [], description="XPaths that jenkins-cm neither compares nor writes, in every job and view."
    )
    show_diff: bool = Field(
        True,
        description="With `false`, reports show which parts of each job differ but hide the "
        "values.",
    )

    _xpaths = field_validator("ignore")(sound_xpaths)

    def entry_for(
        self, family: str, name: str, xml: str, also_ignore: Sequence[str] = ()
    ) -> dict[str, Any]:
        """That of one job or view, with the attributes that it inherits from this source."""
        entry: dict[str, Any] = {family: name, "config": xml}
        if self.ensure == "absent":
            return entry | {"ensure": "absent"}  # The XML says what kind of item may be deleted.
        if ignore := [*self.ignore, *also_ignore]:
            entry["ignore"] = ignore
        if family == "job" and not self.show_diff:
            entry["show_diff"] = False
        return entry

    def inspect(self, turn: Turn) -> None:
        """Its jobs and views take the turns."""
