"""A folder, without XML."""

from __future__ import annotations

from jenkins_cm.resources.jobs.by_attributes import ItemByAttributes


class Folder(ItemByAttributes):
    """A folder of jobs, referred to as `job:PATH`. Needs the plugin `cloudbees-folder`.

    Its views, credentials and children stay as they are, and so do properties that are left out.
    """

    root_tag = "com.cloudbees.hudson.plugins.folder.Folder"
    example = """\
- folder: payments
  display_name: Payments
  description: Everything that moves money.
  properties:
    authorizationMatrix:
      entries:
        - group: {name: payments, permissions: [Job/Read, Job/Build]}
"""
