"""What multibranch projects and organization folders share: they scan for their own children."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from jenkins_cm.config_xml import Element, get_text
from jenkins_cm.config_xml.editing import drop, part, put, text_at
from jenkins_cm.resources.jobs.by_attributes import ItemByAttributes
from jenkins_cm.resources.jobs.parts.live_objects import LiveObjects
from jenkins_cm.resources.jobs.parts.retention import Orphans
from jenkins_cm.resources.turn import Files
from jenkins_cm.resources.values.pulling import Found
from jenkins_cm.resources.values.shorthand import Filled
from jenkins_cm.scalars import seconds

_PERIODIC = "com.cloudbees.hudson.plugins.folder.computed.PeriodicFolderTrigger"
_HOUR, _DAY = 3600, 86400
# How often the plugin wakes to see whether a scan is due, by the longest interval it serves.
_WAKE_UPS = {
    300: "* * * * *",
    1800: "H/5 * * * *",
    _HOUR: "H/15 * * * *",
    8 * _HOUR: "H/30 * * * *",
    _DAY: "H H/4 * * *",
    2 * _DAY: "H H/12 * * *",
    30 * _DAY: "H H * * *",
}


def _interval(value: Any) -> int:
    if value == "never":
        return 0
    interval = seconds(value)
    if not 60 <= interval <= 30 * _DAY:
        raise ValueError("expected a time from 1m to 30d, or 'never'")
    return round(interval)


Interval = Annotated[int, BeforeValidator(_interval, json_schema_input_type=int | str)]


class ScanningItem(ItemByAttributes):
    usual_interval: ClassVar[int | None] = None
    """That of the scans which Jenkins gives a new one by itself."""

    script_path: Filled | None = Field(
        None,
        description="The script's path in each branch. Default for a new project: `Jenkinsfile`.",
    )
    scan_interval: Interval | None = Field(
        None, description="The longest time between scans, from `1m` to `30d`, or `never`."
    )
    orphans: Orphans | None = Field(
        None,
        description="What happens to orphaned jobs, whose branch or repository no longer exists.",
    )

    def edit(self, files: Files, root: Element) -> None:
        if self.orphans is not None:
            self.orphans.edit(root)
        interval = self.scan_interval
        if interval is None and self.strict:
            interval = self.usual_interval
        if interval == 0:
            drop(root, f"triggers/{_PERIODIC}")
        elif interval is not None:
            self._edit_scans(part(part(root, "triggers"), _PERIODIC), interval)

    @classmethod
    def own_attributes(cls, root: Element, objects: LiveObjects) -> Found:
        interval = int(text_at(root, f"triggers/{_PERIODIC}/interval") or 0) // 1000
        units = ((_DAY, "d"), (_HOUR, "h"), (60, "m"), (1, "s"))
        spelt = next(f"{interval // size}{unit}" for size, unit in units if not interval % size)
        paths = root.findall("factory/scriptPath") + root.findall("projectFactories/*/scriptPath")
        values = {
            "script_path": get_text(paths[0]) if paths else "Jenkinsfile",
            "scan_interval": spelt if interval else "never",
            "orphans": Orphans.described(root),
        }
        return Found.of(values, script_path="Jenkinsfile", scan_interval="never")

    @staticmethod
    def _edit_scans(trigger: Element, interval: int) -> None:
        # Versions of the plugin differ in the wake-ups, so those of an equal interval stay.
        if trigger.findtext("interval") != str(interval * 1000):
            put(trigger, "spec", next(spec for most, spec in _WAKE_UPS.items() if interval <= most))
            put(trigger, "interval", interval * 1000)
