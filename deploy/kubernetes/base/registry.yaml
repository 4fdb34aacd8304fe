apiVersion: apps/v1
kind: Deployment
metadata:
  name: npc-registry
spec:
  replicas: 1
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: npc-registry
  template:
    metadata:
      labels:
        app.kubernetes.io/name: npc-registry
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
        - name: registry
          image: npc-registry
          command: [npc-registry]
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
            - name: NPC_DRAIN_DELAY
              value: 5s
            - name: NPC_LISTEN
              value: 0.0.0.0:50051
            - name: NPC_PROBE_LISTEN
              value: 0.0.0.0:9090
            - name: NPC_TOKENS_FILE
              value: /etc/npc/tokens/tokens
            - name: NPC_TLS_CERT
              value: /etc/npc/tls/tls.crt
            - name: NPC_TLS_KEY
              value: /etc/npc/tls/tls.key
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: probes, containerPort: 9090}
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
            # With a subPath, the kubelet would never update these.
            - {name: tokens, mountPath: /etc/npc/tokens, readOnly: true}
            - {name: tls, mountPath: /etc/npc/tls, readOnly: true}
            - {name: spool, mountPath: /tmp}
      volumes:
        - name: database
          secret: {secretName: npc-database, defaultMode: 0440}
        - name: database-ca
          secret: {secretName: npc-database-ca, optional: true}
        - name: tokens
          secret: {secretName: npc-tokens, defaultMode: 0440}
        - name: tls
          secret: {secretName: npc-tls, defaultMode: 0440}
        # Snapshots wait here for their readers. It has no sizeLimit, since passing one evicts the pod.
        - name: spool
          emptyDir: {}
