"""Make a running Jenkins controller match a manifest, and keep it so.

The names here are the Python API. Each is imported when first used, so the command starts quickly.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jenkins_cm.api import (
        apply,
        apply_plan,
        diff,
        doctor,
        draw,
        history,
        lock,
        plan,
        pull,
        rollback,
        runs,
        validate,
    )
    from jenkins_cm.change import Change
    from jenkins_cm.errors import InputError, JenkinsCmError, PlanRefused
    from jenkins_cm.report.formats import render
    from jenkins_cm.report.result import ResourceResult, Result

__version__ = "0.1.0"
__all__ = [
    "Change",
    "InputError",
    "JenkinsCmError",
    "PlanRefused",
    "ResourceResult",
    "Result",
    "apply",
    "apply_plan",
    "diff",
    "doctor",
    "draw",
    "history",
    "lock",
    "plan",
    "pull",
    "render",
    "rollback",
    "runs",
    "validate",
]

_HOMES = {
    "Change": "change",
    "InputError": "errors",
    "JenkinsCmError": "errors",
    "ResourceResult": "report.result",
    "Result": "report.result",
    "PlanRefused": "errors",
    "render": "report.formats",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'jenkins_cm' has no attribute '{name}'")
    from importlib import import_module

    return getattr(import_module(f"jenkins_cm.{_HOMES.get(name, 'api')}"), name)
