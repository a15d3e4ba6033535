<?xml version="1.0" encoding="utf-8"?>
<project>
  <description>Sums up the day's builds.</description>
  <builders>
    <hudson.tasks.Shell>
      <command>make report</command>
    </hudson.tasks.Shell>
  </builders>
</project>
