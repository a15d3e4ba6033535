# promtool test rules alerts.test.yml
# Each alert is quiet at the first time, and fires at the second.
rule_files: [alerts.yml]
evaluation_interval: 5m
tests:
  - interval: 5m
    input_series:
      - series: jenkins_cm_last_run_timestamp_seconds
        values: 0x30
    alert_rule_test:
      - {alertname: JenkinsCmNotRunning, eval_time: 110m}
      - alertname: JenkinsCmNotRunning
        eval_time: 130m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "jenkins-cm has not finished a run for two hours."

  - interval: 5m
    input_series:
      - series: jenkins_cm_last_run_timestamp_seconds
        values: 0 0 stale
    alert_rule_test:
      - {alertname: JenkinsCmMetricsMissing, eval_time: 30m}
      - alertname: JenkinsCmMetricsMissing
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Prometheus gets no metrics from jenkins-cm."

  - interval: 5m
    input_series:
      - series: jenkins_cm_last_run_success
        values: 1 0 1 0x12
    alert_rule_test:
      - {alertname: JenkinsCmRunFailing, eval_time: 40m}
      - alertname: JenkinsCmRunFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "The runs of jenkins-cm fail. Its log says why."

  - interval: 5m
    input_series:
      - series: jenkins_cm_controller_up{controller="ci"}
        values: 1 0 1 0x12
    alert_rule_test:
      - {alertname: JenkinsCmControllerDown, eval_time: 25m}
      - alertname: JenkinsCmControllerDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical, controller: ci}
            exp_annotations:
              summary: "ci cannot be reached, or refuses the login."

  - interval: 5m
    input_series:
      - series: jenkins_cm_manifest_valid
        values: 1 0 1 0x12
    alert_rule_test:
      - {alertname: JenkinsCmManifestBroken, eval_time: 25m}
      - alertname: JenkinsCmManifestBroken
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "The manifest does not load, so the last good one is running."

  - interval: 5m
    input_series:
      - series: jenkins_cm_uncorrected_resources{controller="ci"}
        values: 0 2 0 3x20
    alert_rule_test:
      - {alertname: JenkinsCmDriftUncorrected, eval_time: 70m}
      - alertname: JenkinsCmDriftUncorrected
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: warning, controller: ci}
            exp_annotations:
              summary: "Resources on ci that differ from the manifest: 3."

  - interval: 5m
    input_series:
      - series: jenkins_cm_resource_fought_over{controller="ci", ref="job:app"}
        values: _ _ 1 1
    alert_rule_test:
      - {alertname: JenkinsCmResourceFoughtOver, eval_time: 5m}
      - alertname: JenkinsCmResourceFoughtOver
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, controller: ci, ref: "job:app"}
            exp_annotations:
              summary: "Something else keeps changing job:app on ci."

  - interval: 5m
    input_series:
      - series: jenkins_cm_pending_refreshes{controller="ci"}
        values: 0 1 0 1x20
    alert_rule_test:
      - {alertname: JenkinsCmRefreshPending, eval_time: 70m}
      - alertname: JenkinsCmRefreshPending
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: warning, controller: ci}
            exp_annotations:
              summary: "Refreshes on ci that have not run: 1."

  - interval: 5m
    input_series:
      - series: jenkins_cm_hook_failures_total
        values: 4x5 5x5
    alert_rule_test:
      - {alertname: JenkinsCmHookFailing, eval_time: 20m}
      - alertname: JenkinsCmHookFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "A hook or webhook has missed an event in the last hour."

  - interval: 5m
    input_series:
      - series: jenkins_cm_security_warnings{controller="ci"}
        values: 0 0 2 2
    alert_rule_test:
      - {alertname: JenkinsCmSecurityWarning, eval_time: 5m}
      - alertname: JenkinsCmSecurityWarning
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, controller: ci}
            exp_annotations:
              summary: "Security warnings for ci and its plugins: 2."

  - interval: 5m
    input_series:
      - series: jenkins_cm_unmanaged_resources{controller="ci"}
        values: 0 7x300
    alert_rule_test:
      - {alertname: JenkinsCmUnmanagedResources, eval_time: 23h}
      - alertname: JenkinsCmUnmanagedResources
        eval_time: 25h
        exp_alerts:
          - exp_labels: {severity: info, controller: ci}
            exp_annotations:
              summary: "Resources on ci that are not declared: 7."
