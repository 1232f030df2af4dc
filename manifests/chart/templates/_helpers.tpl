{{/*
Takes (list ROOT PATH NAMESPACE CHANGES). Prints the object in generated/PATH, which is a copy of a file of the
Kustomize install, with our label, in NAMESPACE unless that is empty, and with CHANGES merged over it.
*/}}
{{- define "projectrun.object" -}}
{{- $object := (first .).Files.Get (print "generated/" (index . 1)) | fromYaml -}}
{{- $metadata := dict "labels" (dict "app.kubernetes.io/name" "projectrun-operator") -}}
{{- with index . 2 }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
{{ mergeOverwrite $object (dict "metadata" $metadata) (deepCopy (last .)) | toYaml }}
{{- end -}}
