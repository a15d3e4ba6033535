"""The tree of folders, for all that lives in it: jobs, views and credentials."""
