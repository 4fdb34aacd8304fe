# For one world, scraped with job="npc-registry" and job="npc-scheduler".
groups:
  - name: npc-scheduler
    rules:
      - alert: NpcSchedulerAbsent
        expr: absent(up{job="npc-scheduler"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No scheduler is running
          description: NPCs stand still until one runs. It will catch up by itself.

      # The gauge is missing until the scheduler has first reached the database.
      - alert: NpcSchedulerStalled
        expr: |
          max by (instance) (npc_scheduler_stalled == 1)
          or
          max by (instance) (up{job="npc-scheduler"} == 1 unless on (job, instance) npc_scheduler_stalled)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A scheduler makes no progress
          description: Its /readyz says why. Look at the database, and at who holds locks in it.

      # Lag is in world time, so on a fast clock it is scaled to wall time.
      - alert: NpcSchedulerLagging
        expr: max(npc_scheduler_lag_seconds / clamp_min(npc_clock_factor, 1)) > 60
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The world is over a minute behind its clock
          description: Unless it is catching up after a pause, add workers or schedulers, or slow the clock.

      - alert: NpcWorkWaiting
        expr: max(npc_scheduler_oldest_work_waiting_seconds) > 120
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: The oldest due work is not being applied
          description: One region may be locked or failing while the others go on.

      # A quarantine lasts 30 seconds and may pass to another replica, so the gauge flickers.
      - alert: NpcRegionsQuarantined
        expr: max(max_over_time(npc_scheduler_quarantined_regions[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The work of a region keeps failing
          description: The scheduler's log names the region and the error.

      - alert: NpcSchedulerJobsFailing
        expr: sum by (instance) (increase(npc_scheduler_failures_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A scheduler's jobs keep failing
          description: Its log names the job. While housekeeping fails, the event log grows.

  - name: npc-world
    rules:
      - alert: NpcInvariantViolated
        expr: max(npc_invariant_violations) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The audit found a broken invariant
          description: npcctl check lists the violations.

      - alert: NpcsStranded
        expr: max(npc_stranded) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: NPCs have no path to take
          description: npcctl explain says where one wants to go. Mend the map or its schedule.

      - alert: NpcsSetAside
        expr: max(npc_set_aside) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The stored data of NPCs cannot be processed
          description: npcctl explain says why. Repair the NPC, then run npcctl recover.

  - name: npc-registry
    rules:
      - alert: NpcRegistryDown
        expr: absent(npc_registry_ready{job="npc-registry"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No registry is ready
          description: Calls fail. Look at the pods, and at the database.

      # The gauge is missing until the registry has first reached the database.
      - alert: NpcRegistryNotReady
        expr: max by (instance) (up{job="npc-registry"} unless on (job, instance) npc_registry_ready == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A registry is not ready
          description: Its /readyz says why.

      # A caller's own mistakes do not count, nor do streams that are asked to resume elsewhere.
      - alert: NpcErrorRateHigh
        expr: |
          sum(
            rate(npc_grpc_calls_total{code=~"Internal|Unknown|DataLoss|Unavailable|DeadlineExceeded|ResourceExhausted"}[5m])
            unless npc_grpc_calls_total{method="WatchEvents",code="Unavailable"}
          )
          / sum(rate(npc_grpc_calls_total[5m])) > 0.02
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 2% of calls fail on the server
          description: The dashboard shows the codes, and the registry's log the causes.

      # The pool keeps a spare connection until it is full, so none idle means full.
      - alert: NpcPoolSaturated
        expr: |
          max by (instance) (avg_over_time(npc_db_connections{job="npc-registry",state="idle"}[5m])) < 0.2
          and max by (instance) (avg_over_time(npc_db_connections{job="npc-registry",state="busy"}[5m])) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A registry's database connections are all busy
          description: Calls queue for them. Look for slow statements, then raise NPC_POOL_SIZE or add a replica.

  - name: npc-credentials
    rules:
      - alert: NpcTokensFileBroken
        expr: max by (instance) (npc_tokens_file_broken) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A registry has a faulty tokens file
          description: Only its good lines count, so some callers may be refused. The log names the bad ones.

      - alert: NpcNoTokens
        expr: max by (instance) (npc_tokens) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A registry refuses every caller
          description: Its tokens file is empty or unreadable, or has no good line. A restart would fail.

      - alert: NpcTlsFilesBroken
        expr: max by (instance) (npc_tls_files_broken) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A registry cannot use its TLS files
          description: The last good ones stay in force, and a restart would fail. The log says why.

      # A share of its life suits a certificate of a day as well as one of a year.
      - alert: NpcCertificateExpiring
        expr: |
          max by (instance) (
            (npc_tls_certificate_expiry_timestamp_seconds - time())
            / (npc_tls_certificate_expiry_timestamp_seconds - npc_tls_certificate_start_timestamp_seconds)
          ) < 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A registry's certificate is about to expire
          description: Replace its files, which needs no restart. Once it has expired, the registry is not ready.

  - name: npc-database
    rules:
      # Both services ask every second or two. A switchover is over before this fires.
      - alert: NpcDatabaseReadOnly
        expr: sum(increase(npc_db_refusals_total{cause="read_only"}[2m])) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No database server takes writes
          description: Promote a standby, or turn default_transaction_read_only off. A managed server may have run out of disk.

      - alert: NpcDatabaseDiskFull
        expr: sum(increase(npc_db_refusals_total{cause="disk_full"}[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: The database's disk is full
          description: Writes fail and the world stands still. Add space, or lower NPC_EVENT_RETENTION_MIB.

      - alert: NpcReleaseOutdated
        expr: sum by (instance) (increase(npc_db_refusals_total{cause="newer_schema"}[2m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A process is older than the database's schema
          description: It does no work. Finish the upgrade.
