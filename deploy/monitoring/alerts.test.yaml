# promtool test rules alerts.test.yaml. Series have one sample a minute.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: the last scheduler goes
    interval: 1m
    input_series:
      - series: up{job="npc-scheduler",instance="a"}
        values: 1x4 0x40
      - series: up{job="npc-scheduler",instance="b"}
        values: 1x9 stale
    alert_rule_test:
      - {alertname: NpcSchedulerAbsent, eval_time: 11m, exp_alerts: []}
      - alertname: NpcSchedulerAbsent
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No scheduler is running
              description: NPCs stand still until one runs. It will catch up by itself.

  - name: a scheduler stalls
    interval: 1m
    input_series:
      - series: npc_scheduler_stalled{job="npc-scheduler",instance="a"}
        values: 0x9 1x40
      - series: up{job="npc-scheduler",instance="a"}
        values: 1x50
    alert_rule_test:
      - {alertname: NpcSchedulerStalled, eval_time: 11m, exp_alerts: []}
      - alertname: NpcSchedulerStalled
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: A scheduler makes no progress
              description: Its /readyz says why. Look at the database, and at who holds locks in it.

  - name: a scheduler never reaches the database
    interval: 1m
    input_series:
      - series: up{job="npc-scheduler",instance="a"}
        values: 1x50
    alert_rule_test:
      - {alertname: NpcSchedulerStalled, eval_time: 1m, exp_alerts: []}
      - alertname: NpcSchedulerStalled
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: A scheduler makes no progress
              description: Its /readyz says why. Look at the database, and at who holds locks in it.

  - name: lag counts in wall time
    interval: 1m
    input_series:
      - series: npc_scheduler_lag_seconds{job="npc-scheduler",instance="a"}
        values: 600x19 6000x30
      - series: npc_clock_factor{job="npc-scheduler",instance="a"}
        values: 60x50
    alert_rule_test:
      - {alertname: NpcSchedulerLagging, eval_time: 29m, exp_alerts: []}
      - alertname: NpcSchedulerLagging
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The world is over a minute behind its clock
              description: Unless it is catching up after a pause, add workers or schedulers, or slow the clock.

  - name: the same work stays the oldest
    interval: 1m
    input_series:
      - series: npc_scheduler_oldest_work_waiting_seconds{job="npc-scheduler",instance="a"}
        values: 0x9 121x40
    alert_rule_test:
      - {alertname: NpcWorkWaiting, eval_time: 12m, exp_alerts: []}
      - alertname: NpcWorkWaiting
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The oldest due work is not being applied
              description: One region may be locked or failing while the others go on.

  - name: a quarantine keeps coming back, after one that passed
    interval: 1m
    input_series:
      - series: npc_scheduler_quarantined_regions{job="npc-scheduler",instance="a"}
        values: 1 0x8 1 0 1 0 1 0 1
    alert_rule_test:
      - {alertname: NpcRegionsQuarantined, eval_time: 14m, exp_alerts: []}
      - alertname: NpcRegionsQuarantined
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The work of a region keeps failing
              description: The scheduler's log names the region and the error.

  - name: failures go on
    interval: 1m
    input_series:
      - series: npc_scheduler_failures_total{job="npc-scheduler",instance="a"}
        values: 1x9 2+1x30
    alert_rule_test:
      - {alertname: NpcSchedulerJobsFailing, eval_time: 24m, exp_alerts: []}
      - alertname: NpcSchedulerJobsFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: A scheduler's jobs keep failing
              description: Its log names the job. While housekeeping fails, the event log grows.

  - name: the audit finds one
    interval: 1m
    input_series:
      - series: npc_invariant_violations{job="npc-scheduler",instance="a"}
        values: 0x9 1x40
    alert_rule_test:
      - {alertname: NpcInvariantViolated, eval_time: 10m, exp_alerts: []}
      - alertname: NpcInvariantViolated
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The audit found a broken invariant
              description: npcctl check lists the violations.

  - name: an NPC stays stranded
    interval: 1m
    input_series:
      - series: npc_stranded{job="npc-scheduler",instance="a"}
        values: 0x9 1x40
    alert_rule_test:
      - {alertname: NpcsStranded, eval_time: 24m, exp_alerts: []}
      - alertname: NpcsStranded
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: NPCs have no path to take
              description: npcctl explain says where one wants to go. Mend the map or its schedule.

  - name: an NPC is set aside
    interval: 1m
    input_series:
      - series: npc_set_aside{job="npc-scheduler",instance="a"}
        values: 0x9 1x40
    alert_rule_test:
      - {alertname: NpcsSetAside, eval_time: 10m, exp_alerts: []}
      - alertname: NpcsSetAside
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The stored data of NPCs cannot be processed
              description: npcctl explain says why. Repair the NPC, then run npcctl recover.

  - name: the last ready registry goes
    interval: 1m
    input_series:
      - series: npc_registry_ready{job="npc-registry",instance="a"}
        values: 1x4 0x40
      - series: npc_registry_ready{job="npc-registry",instance="b"}
        values: 1x9 stale
    alert_rule_test:
      - {alertname: NpcRegistryDown, eval_time: 10m, exp_alerts: []}
      - alertname: NpcRegistryDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No registry is ready
              description: Calls fail. Look at the pods, and at the database.

  - name: a registry loses the database
    interval: 1m
    input_series:
      - series: up{job="npc-registry",instance="a"}
        values: 1x50
      - series: npc_registry_ready{job="npc-registry",instance="a"}
        values: 1x9 0x40
    alert_rule_test:
      - {alertname: NpcRegistryNotReady, eval_time: 14m, exp_alerts: []}
      - alertname: NpcRegistryNotReady
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: A registry is not ready
              description: Its /readyz says why.

  - name: a registry never reaches the database
    interval: 1m
    input_series:
      - series: up{job="npc-registry",instance="a"}
        values: 1x50
    alert_rule_test:
      - {alertname: NpcRegistryNotReady, eval_time: 4m, exp_alerts: []}
      - alertname: NpcRegistryNotReady
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: A registry is not ready
              description: Its /readyz says why.

  - name: only faults of the server count
    interval: 1m
    input_series:
      - series: npc_grpc_calls_total{job="npc-registry",code="Ok"}
        values: 0+100x50
      - series: npc_grpc_calls_total{job="npc-registry",code="NotFound"}
        values: 0+100x50
      - series: npc_grpc_calls_total{job="npc-registry",code="Unavailable"}
        values: 0+1x19 100+100x30
    alert_rule_test:
      - {alertname: NpcErrorRateHigh, eval_time: 24m, exp_alerts: []}
      - alertname: NpcErrorRateHigh
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Over 2% of calls fail on the server
              description: The dashboard shows the codes, and the registry's log the causes.

  - name: the pool fills
    interval: 1m
    input_series:
      - series: npc_db_connections{job="npc-registry",instance="a",state="busy"}
        values: 19x19 20x30
      - series: npc_db_connections{job="npc-registry",instance="a",state="idle"}
        values: 1x19 0x30
    alert_rule_test:
      - {alertname: NpcPoolSaturated, eval_time: 33m, exp_alerts: []}
      - alertname: NpcPoolSaturated
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: A registry's database connections are all busy
              description: Calls queue for them. Look for slow statements, then raise NPC_POOL_SIZE or add a replica.

  - name: streams reach their age, and nothing else happens
    interval: 1m
    input_series:
      - series: npc_grpc_calls_total{method="WatchEvents",code="Unavailable"}
        values: 0+100x30
      - series: npc_grpc_calls_total{method="GetNpc",code="Ok"}
        values: 0+10x30
    alert_rule_test:
      - {alertname: NpcErrorRateHigh, eval_time: 25m, exp_alerts: []}

  - name: the file breaks
    interval: 1m
    input_series:
      - series: npc_tokens_file_broken{job="npc-registry",instance="a"}
        values: 0x9 1x40
    alert_rule_test:
      - {alertname: NpcTokensFileBroken, eval_time: 11m, exp_alerts: []}
      - alertname: NpcTokensFileBroken
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: A registry has a faulty tokens file
              description: Only its good lines count, so some callers may be refused. The log names the bad ones.

  - name: the file is emptied
    interval: 1m
    input_series:
      - series: npc_tokens{job="npc-registry",instance="a"}
        values: 3x9 0x40
    alert_rule_test:
      - {alertname: NpcNoTokens, eval_time: 10m, exp_alerts: []}
      - alertname: NpcNoTokens
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: A registry refuses every caller
              description: Its tokens file is empty or unreadable, or has no good line. A restart would fail.

  - name: a certificate comes without its key
    interval: 1m
    input_series:
      - series: npc_tls_files_broken{job="npc-registry",instance="a"}
        values: 0x9 1x40
    alert_rule_test:
      - {alertname: NpcTlsFilesBroken, eval_time: 14m, exp_alerts: []}
      - alertname: NpcTlsFilesBroken
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: A registry cannot use its TLS files
              description: The last good ones stay in force, and a restart would fail. The log says why.

  - name: a certificate of 100 minutes runs out, and is renewed late
    interval: 1m
    input_series:
      - series: npc_tls_certificate_start_timestamp_seconds{job="npc-registry",instance="a"}
        values: 0x109 6600x20
      - series: npc_tls_certificate_expiry_timestamp_seconds{job="npc-registry",instance="a"}
        values: 6000x109 12600x20
    alert_rule_test:
      - {alertname: NpcCertificateExpiring, eval_time: 95m, exp_alerts: []}
      - {alertname: NpcCertificateExpiring, eval_time: 110m, exp_alerts: []}
      - alertname: NpcCertificateExpiring
        eval_time: 96m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: A registry's certificate is about to expire
              description: Replace its files, which needs no restart. Once it has expired, the registry is not ready.

  - name: a switchover passes, and later the server stays read-only
    interval: 1m
    input_series:
      - series: npc_db_refusals_total{job="npc-registry",instance="a",cause="read_only"}
        values: 0x4 5x14 65+60x20
    alert_rule_test:
      - {alertname: NpcDatabaseReadOnly, eval_time: 8m, exp_alerts: []}
      - {alertname: NpcDatabaseReadOnly, eval_time: 22m, exp_alerts: []}
      - alertname: NpcDatabaseReadOnly
        eval_time: 23m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No database server takes writes
              description: Promote a standby, or turn default_transaction_read_only off. A managed server may have run out of disk.

  - name: the disk fills
    interval: 1m
    input_series:
      - series: npc_db_refusals_total{job="npc-registry",instance="a",cause="disk_full"}
        values: 0x9 1x20
    alert_rule_test:
      - {alertname: NpcDatabaseDiskFull, eval_time: 9m, exp_alerts: []}
      - {alertname: NpcDatabaseDiskFull, eval_time: 20m, exp_alerts: []}
      - alertname: NpcDatabaseDiskFull
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The database's disk is full
              description: Writes fail and the world stands still. Add space, or lower NPC_EVENT_RETENTION_MIB.

  - name: an old process outlives an upgrade
    interval: 1m
    input_series:
      - series: npc_db_refusals_total{job="npc-registry",instance="a",cause="newer_schema"}
        values: 0x9 60+60x20
    alert_rule_test:
      - {alertname: NpcReleaseOutdated, eval_time: 19m, exp_alerts: []}
      - alertname: NpcReleaseOutdated
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: A process is older than the database's schema
              description: It does no work. Finish the upgrade.
