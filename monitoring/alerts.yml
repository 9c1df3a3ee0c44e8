# Prometheus alert rules for `ais-stats --serve`. The thresholds are starting points.
groups:
  - name: ais-stats
    rules:
      - alert: AisSlowStorage
        expr: >-
          histogram_quantile(0.99, sum by (instance, op, le) (rate(ais_io_latency_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One {{ $labels.op }} in a hundred takes over a second on {{ $labels.instance }}."
          description: "ais-stats --watch names the files and the lines."

      - alert: AisSyncsFailing
        expr: increase(ais_sync_errors_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Syncs on {{ $labels.mount }} are failing on {{ $labels.instance }}."
          description: "Written data may be lost. ais-stats -p PID -i names the file and the error."

      - alert: AisStuckOnLock
        expr: ais_longest_wait_seconds{cause="lock"} > 300
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "A thread has waited over five minutes for a lock on {{ $labels.instance }}."
          description: "ais-stats -p PID -i names the holder, or the deadlock."

      - alert: AisLockContention
        expr: >-
          sum by (instance, program) (rate(ais_wait_seconds_total{cause=~"lock|gil"}[5m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "More than one thread of {{ $labels.program }} is waiting for a lock, on average."
          description: "ais-stats -p PID --duration 10s says what the holder does."

      - alert: AisCpuStarved
        expr: >-
          sum by (instance, program) (rate(ais_wait_seconds_total{cause="run-queue"}[5m]))
          > clamp_min(sum by (instance, program) (rate(ais_cpu_seconds_total[5m])), 0.5)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.program }} waits longer for a CPU than it runs on one."
          description: "Start fewer threads, or raise its CPU quota."

      - alert: AisSlowPeer
        expr: >-
          rate(ais_peer_wait_seconds_total[5m])
          / (sum without (op) (rate(ais_peer_ops_total{op="write"}[5m])) > 0.5) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Threads wait over a second for {{ $labels.address }} for each message they send."
          description: "ais-stats -p PID --duration 10s names the lines that wait."
