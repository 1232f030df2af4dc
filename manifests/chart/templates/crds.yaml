{{- /* Here and not in crds/, which Helm never upgrades. Their helm.sh/resource-policy keeps them on uninstall. */}}
{{- if .Values.crds }}
{{- range $path, $_ := .Files.Glob "generated/crds/*.yaml" }}
---
{{ $.Files.Get $path }}
{{- end }}
{{- end }}
