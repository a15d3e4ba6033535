"""A folder, without XML."""

from __future__ import annotations

from jenkins_cm.resources.jobs.by_attributes import ItemByAttributes


class Folder(ItemByAttributes):
    """A folder of jobs, referred to as `job:PATH`. Needs the plugin `cloudbees-folder`.

    Its views, credentials, properties and children stay as they are.
    """

    root_tag = "com.cloudbees.hudson.plugins.folder.Folder"
    example = """\
- folder: payments
  display_name: Payments
  description: Everything that moves money.
"""
