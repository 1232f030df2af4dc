{{- $own := .Release.Namespace }}
{{- $subjects := dict "subjects" (list (dict "kind" "ServiceAccount" "name" "projectrun-operator" "namespace" $own)) }}
{{ include "projectrun.object" (list $ "base/lease-role.yaml" $own dict) }}
{{ include "projectrun.object" (list $ "base/lease-role-binding.yaml" $own $subjects) }}

{{- range .Values.namespaces }}
{{ include "projectrun.object" (list $ "namespace-access/role.yaml" . dict) }}
{{ include "projectrun.object" (list $ "namespace-access/role-binding.yaml" . $subjects) }}
{{- else }}
{{ include "projectrun.object" (list $ "operator/cluster-role.yaml" "" dict) }}
{{ include "projectrun.object" (list $ "operator/cluster-role-binding.yaml" "" $subjects) }}
{{ include "projectrun.object" (list $ "user-roles/view.yaml" "" dict) }}
{{ include "projectrun.object" (list $ "user-roles/edit.yaml" "" dict) }}
{{- end }}
