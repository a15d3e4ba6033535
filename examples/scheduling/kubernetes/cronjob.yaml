# kubectl create configmap jenkins-cm --from-file=jenkins.yaml
# kubectl create secret generic jenkins-cm --from-env-file=environment
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: jenkins-cm-state
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: jenkins-cm
spec:
  schedule: "*/10 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0 # The next run is the retry.
      activeDeadlineSeconds: 1800
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          terminationGracePeriodSeconds: 120
          securityContext:
            runAsNonRoot: true
            fsGroup: 10001
            # Otherwise each mount opens the private state files to the group.
            fsGroupChangePolicy: OnRootMismatch
          containers:
            - name: jenkins-cm
              image: registry.example.org/jenkins-cm:0.1.0 # Built from ../Dockerfile.
              command: [jenkins-cm, apply, /manifest/jenkins.yaml, --state-dir, /state/jenkins-cm]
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
            - {name: manifest, configMap: {name: jenkins-cm}}
            - {name: state, persistentVolumeClaim: {claimName: jenkins-cm-state}}
            - {name: tmp, emptyDir: {}}
