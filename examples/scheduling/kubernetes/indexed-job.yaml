# One pod for each controller of a fleet. A `run_once` resource runs once in each pod.
# The secret jenkins-cm holds JENKINS_USER_ID and the three tokens.
apiVersion: v1
kind: ConfigMap
metadata:
  name: jenkins-cm-fleet
data:
  jenkins.yaml: |
    controllers:
      east: {url: https://east.ci.example.org, token: !env EAST_TOKEN}
      west: {url: https://west.ci.example.org, token: !env WEST_TOKEN}
      lab: {url: https://lab.ci.example.org, token: !env LAB_TOKEN}
    resources:
      - folder: Platform
---
apiVersion: batch/v1
kind: Job
metadata:
  name: jenkins-cm-fleet
spec:
  completionMode: Indexed
  completions: 3 # One for each share below.
  parallelism: 3
  backoffLimitPerIndex: 1 # A controller that is down fails alone.
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
      containers:
        - name: jenkins-cm
          image: registry.example.org/jenkins-cm:0.1.0 # Built from ../Dockerfile.
          command:
            - sh
            - -ec
            - |
              shift "$JOB_COMPLETION_INDEX"
              exec jenkins-cm apply /manifest/jenkins.yaml --state-dir /state/jenkins-cm --limit "$1"
            - shares
          args: [east, west, lab] # A share may name several controllers: "east,west".
          envFrom:
            - secretRef: {name: jenkins-cm}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: manifest, mountPath: /manifest, readOnly: true}
            - {name: state, mountPath: /state}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: manifest, configMap: {name: jenkins-cm-fleet}}
        # Lost with the pod, and with it the history, the backups and any refresh that is owed.
        - {name: state, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
