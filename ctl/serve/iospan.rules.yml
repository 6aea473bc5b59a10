# SPDX-License-Identifier: GPL-2.0
#
# Prometheus rules for "iospan serve".  The thresholds suit a database host; change them to taste.

groups:
  - name: iospan.records
    rules:
      - record: instance:iospan_requests:rate5m
        expr: rate(iospan_requests_total[5m])

      - record: instance_op:iospan_op_duration_seconds:p99_5m
        expr: histogram_quantile(0.99, rate(iospan_op_duration_seconds_bucket[5m])) > 0

      - record: job_op:iospan_op_duration_seconds:p99_5m
        expr: >
          histogram_quantile(0.99, sum by (job, op, le) (rate(iospan_op_duration_seconds_bucket[5m])))
          > 0

      - record: instance:iospan_time_to_durable_seconds:p99_5m
        expr: histogram_quantile(0.99, rate(iospan_time_to_durable_seconds_bucket[5m])) > 0

      - record: instance_stage:iospan_stage_seconds:share5m
        expr: >
          (rate(iospan_stage_seconds_total[5m]) > 0)
          / ignoring (stage) group_left sum without (stage) (rate(iospan_stage_seconds_total[5m]))

      - record: instance_device:iospan_disk_busy_seconds:rate5m
        expr: rate(iospan_disk_busy_seconds_total[5m])

  - name: iospan.alerts
    rules:
      - alert: IospanCallHung
        expr: iospan_inflight_oldest_seconds > 10
        labels:
          severity: critical
        annotations:
          summary: A write or sync on {{ $labels.instance }} is stuck in {{ $labels.stage }}
          description: Run "iospan inflight" there to see the call, and who it waits for.

      # On average, half a thread is held in this one stage by calls of 8.4 ms or more.
      - alert: IospanCallsStalled
        expr: rate(iospan_slow_stage_seconds_total[5m]) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Slow calls on {{ $labels.instance }} wait in {{ $labels.stage }}
          description: Run "iospan stat --by culprit" there for the cause and what to try.

      - alert: IospanWritebackFailed
        expr: increase(iospan_settled_bytes_total{state="failed"}[15m]) > 0
        labels:
          severity: critical
        annotations:
          summary: Data that write() accepted on {{ $labels.instance }} did not reach the disk
          description: Run "iospan stat" there for the disk, and read the kernel's log.

      # Unwritten data leaves within about 35 s.  Written data may await a flush for any time.
      - alert: IospanDataNotWritten
        expr: >
          min_over_time(iospan_at_risk_bytes{state="dirty"}[10m]) > 0
          and ignoring (state) increase(iospan_settled_bytes_total{state="durable"}[10m]) == 0
          and ignoring (state) iospan_at_risk_oldest_seconds > 600
        labels:
          severity: warning
        annotations:
          summary: No data on {{ $labels.instance }} has become durable for ten minutes
          description: Run "iospan stat" there for the files at risk.

      - alert: IospanLosingRequests
        expr: rate(iospan_losses_total{cause="requests"}[5m]) > 0
        for: 15m
        labels:
          severity: info
        annotations:
          summary: The figures of {{ $labels.instance }} leave out some calls
          description: Run "iospan status" there.
