{{- $namespace := .Release.Namespace }}
{{- $labels := dict "metadata" (dict "labels" (.Values.monitoring.labels | default dict)) }}
{{- if .Values.monitoring.serviceMonitor }}
{{ include "projectrun.object" (list $ "monitoring/service-monitor/service-monitor.yaml" $namespace $labels) }}
{{- end }}
{{- if .Values.monitoring.alerts }}
{{ include "projectrun.object" (list $ "monitoring/alerts/rules.yaml" $namespace $labels) }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: projectrun-dashboard
  namespace: {{ $namespace | quote }}
  labels:
    {{- $own := dict "app.kubernetes.io/name" "projectrun-operator" "grafana_dashboard" "1" }}
    {{- mergeOverwrite $own $labels.metadata.labels | toYaml | nindent 4 }}
data:
  projectrun.json: {{ .Files.Get "generated/monitoring/dashboard/projectrun.json" | quote }}
{{- end }}
