apiVersion: apps/v1
kind: Deployment
metadata:
  name: npc-registry
spec:
  replicas: 3
  # A gRPC client looks the headless Service up at most every 30 seconds. A faster roll would
  # replace every pod that it knows before it hears of a new one.
  minReadySeconds: 35
  template:
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: npc-registry
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: npc-registry
      containers:
        - name: registry
          env:
            # Clients then connect and resolve again, which is how a new replica gets its share.
            - name: NPC_MAX_CONNECTION_AGE
              value: 5m
