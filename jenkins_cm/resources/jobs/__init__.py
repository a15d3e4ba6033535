"""Jobs, folders and views, and the builds of jobs."""
