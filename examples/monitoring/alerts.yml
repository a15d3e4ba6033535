# For Prometheus' `rule_files`. The times suit `watch` at its default interval, or a timer that runs
# at least hourly. For a nightly run, raise the 7200 seconds of JenkinsCmNotRunning.
groups:
  - name: jenkins-cm
    rules:
      - alert: JenkinsCmNotRunning
        expr: time() - jenkins_cm_last_run_timestamp_seconds > 7200
        labels: {severity: warning}
        annotations:
          summary: jenkins-cm has not finished a run for two hours.

      - alert: JenkinsCmMetricsMissing
        expr: absent(jenkins_cm_last_run_timestamp_seconds)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Prometheus gets no metrics from jenkins-cm.

      - alert: JenkinsCmRunFailing
        expr: jenkins_cm_last_run_success == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The runs of jenkins-cm fail. Its log says why.

      - alert: JenkinsCmControllerDown
        expr: jenkins_cm_controller_up == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.controller }} cannot be reached, or refuses the login."

      - alert: JenkinsCmManifestBroken
        expr: jenkins_cm_manifest_valid == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The manifest does not load, so the last good one is running.

      - alert: JenkinsCmDriftUncorrected
        expr: jenkins_cm_uncorrected_resources > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Resources on {{ $labels.controller }} that differ from the manifest: {{ $value }}."

      - alert: JenkinsCmResourceFoughtOver
        expr: jenkins_cm_resource_fought_over == 1
        labels: {severity: warning}
        annotations:
          summary: "Something else keeps changing {{ $labels.ref }} on {{ $labels.controller }}."

      - alert: JenkinsCmRefreshPending
        expr: jenkins_cm_pending_refreshes > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Refreshes on {{ $labels.controller }} that have not run: {{ $value }}."

      - alert: JenkinsCmHookFailing
        expr: increase(jenkins_cm_hook_failures_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A hook or webhook has missed an event in the last hour.

      - alert: JenkinsCmSecurityWarning
        expr: jenkins_cm_security_warnings > 0
        labels: {severity: warning}
        annotations:
          summary: "Security warnings for {{ $labels.controller }} and its plugins: {{ $value }}."

      - alert: JenkinsCmUnmanagedResources
        expr: jenkins_cm_unmanaged_resources > 0
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "Resources on {{ $labels.controller }} that are not declared: {{ $value }}."
