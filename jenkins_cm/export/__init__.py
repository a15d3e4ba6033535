"""A live controller, written as a manifest. Each type's `export` says what its entries are."""

from jenkins_cm.export.driver import Exported, export_controller

__all__ = ["Exported", "export_controller"]
