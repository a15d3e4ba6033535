# The manifest that the other files here schedule.
resources:
  - num_executors: 2

  - folder: Platform
    description: Kept by jenkins-cm. Edits made here are undone.
