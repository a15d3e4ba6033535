"""A folder, without XML."""

from __future__ import annotations

from jenkins_cm.resources.jobs.by_attributes import ItemByAttributes


class Folder(ItemByAttributes):
    """A folder of jobs, referred to as `job:PATH`. Needs the plugin `cloudbees-folder`.

    Its views, credentials and children stay as they are. So does whatever else is left out, such
    as a property; with `strict`, that has its default.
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
