apiVersion: apps/v1
kind: Deployment
metadata:
  name: npc-scheduler
spec:
  replicas: 1
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: npc-scheduler
  template:
    metadata:
      labels:
        app.kubernetes.io/name: npc-scheduler
    spec:
      automountServiceAccountToken: false
      # Service links would put variables such as NPC_REGISTRY_PORT among the NPC_* settings.
      enableServiceLinks: false
      # Longer than NPC_SHUTDOWN_GRACE.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: scheduler
          image: npc-registry
          command: [npc-scheduler]
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: npc-database
                  key: url
            # The same Secret as a file, which the kubelet updates when the password changes.
            - name: NPC_DATABASE_CREDENTIALS_FILE
              value: /etc/npc/database/url
            - name: NPC_SHUTDOWN_GRACE
              value: 25s
            - name: NPC_PROBE_LISTEN
              value: 0.0.0.0:9091
          ports:
            - {name: probes, containerPort: 9091}
          # Not /readyz: a restart helps neither a long migration nor a database that is down.
          startupProbe:
            httpGet: {path: /livez, port: probes}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /livez, port: probes}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          resources:
            requests:
              cpu: 250m
              memory: 512Mi
            limits:
              memory: 768Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: database, mountPath: /etc/npc/database, readOnly: true}
            - {name: database-ca, mountPath: /etc/npc/database-ca, readOnly: true}
      volumes:
        - name: database
          secret: {secretName: npc-database, defaultMode: 0440}
        - name: database-ca
          secret: {secretName: npc-database-ca, optional: true}
