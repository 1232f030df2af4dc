{{- $namespace := .Release.Namespace }}
{{- range list "service-account.yaml" "service.yaml" "disruption-budget.yaml" }}
{{ include "projectrun.object" (list $ (print "base/" .) $namespace dict) }}
{{- end }}

{{- $spec := (.Files.Get "generated/base/deployment.yaml" | fromYaml).spec }}
{{- $pod := $spec.template.spec }}
{{- $container := first $pod.containers }}
{{- $args := concat $container.args .Values.args }}
{{- range .Values.namespaces }}{{ $args = append $args (print "--namespace=" .) }}{{ end }}
{{- $_ := set $spec "replicas" (int .Values.replicas) }}
{{- $_ = set $container "image" .Values.image }}
{{- $_ = set $container "args" $args }}
{{- $_ = set $container "resources" .Values.resources }}
{{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" }}
{{- with get $.Values $key }}{{ $_ = set $pod $key . }}{{ end }}
{{- end }}
{{ include "projectrun.object" (list $ "base/deployment.yaml" $namespace (dict "spec" $spec)) }}
