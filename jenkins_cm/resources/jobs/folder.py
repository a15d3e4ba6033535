"""A folder, without XML."""

from __future__ import annotations

from jenkins_cm.resources.jobs.by_attributes import ItemByAttributes


class Folder(ItemByAttributes):
    """A folder of jobs. Its reference is `job:PATH`.

    It needs the plugin `cloudbees-folder`. The folder's views, credentials and children are not
    changed. Anything else that you omit, such as a property, keeps its live value. With `strict`,
    it is reset to its default instead.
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
