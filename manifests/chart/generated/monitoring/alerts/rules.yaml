apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: projectrun-operator
spec:
  groups:
    - name: projectrun
      rules:
        - alert: ProjectRunNoLeader
          expr: max by (namespace) (projectrun_leader) == 0 or absent(projectrun_leader)
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: No replica of the ProjectRun operator is acting.
            description: Running pods go on, but no run starts, stops or times out. Check the operator's pods and their logs.
        - alert: ProjectRunReconcileErrors
          expr: |
            sum by (queue) (rate(projectrun_reconcile_errors_total[10m]))
              / sum by (queue) (rate(projectrun_reconcile_duration_seconds_count[10m])) > 0.25
            and sum by (queue) (increase(projectrun_reconcile_errors_total[10m])) > 5
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Over a quarter of the work in queue {{ $labels.queue }} fails.
            description: The operator keeps retrying. Its log names the runs and the errors.
        - alert: ProjectRunQueueSlow
          expr: histogram_quantile(0.9, sum by (queue, le) (rate(projectrun_queue_delay_seconds_bucket[10m]))) > 10
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Work waits over 10 s in queue {{ $labels.queue }}.
            description: Look for a slow API server or MLflow server. If they are fast, raise --concurrency.
        - alert: ProjectRunApiErrors
          expr: |
            sum(rate(projectrun_api_requests_total{code=~"0|401|429|5.."}[10m]))
              / sum(rate(projectrun_api_requests_total[10m])) > 0.1
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Over a tenth of the operator's requests to the API server fail.
            description: See projectrun_api_requests_total by code. 0 is no reply, 401 bad credentials, 429 throttling.
        - alert: ProjectRunStuckStopping
          expr: sum by (namespace) (projectrun_runs{phase="Stopping"}) > 0
          for: 1h
          labels: { severity: warning }
          annotations:
            summary: Namespace {{ $labels.namespace }} has had a stopping run for an hour.
            description: Its pod may be on a dead node. See kubectl get prun -A --field-selector status.phase=Stopping.
        - alert: ProjectRunMostRunsFail
          expr: |
            sum(increase(projectrun_runs_ended_total{phase="Failed"}[1h]))
              / sum(increase(projectrun_runs_ended_total{phase!="Cancelled"}[1h])) > 0.5
            and sum(increase(projectrun_runs_ended_total{phase="Failed"}[1h])) >= 10
          for: 15m
          labels: { severity: info }
          annotations:
            summary: Most runs of the last hour failed.
            description: See projectrun_runs_ended_total by reason for a common cause.
        - alert: ProjectRunScheduleFailed
          expr: projectrun_schedule_failing > 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: Schedule {{ $labels.namespace }}/{{ $labels.schedule }} is not valid, or its last runs did not succeed.
            description: See projectrun describe schedule/{{ $labels.schedule }} -n {{ $labels.namespace }}.
        - alert: ProjectRunScheduleOverdue
          expr: projectrun_schedule_overdue_seconds > 1800
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: Schedule {{ $labels.namespace }}/{{ $labels.schedule }} has had a time due for half an hour, and started none.
            description: Its earlier runs may not have ended. See projectrun describe schedule/{{ $labels.schedule }} -n {{ $labels.namespace }}.
