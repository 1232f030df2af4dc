# Tells Kustomize where a run names its ConfigMap, so that the generated name gets there.
nameReference:
  - kind: ConfigMap
    fieldSpecs:
      - kind: ProjectRun
        path: spec/source/configMap/name
