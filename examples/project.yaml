# An MLflow project whose code is already in the image, so the manifest needs only its MLproject.
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: project
spec:
  project:
    entryPoint: train
    parameters:
      epochs: 3
      note: it's a "first" try # not declared, so appended as --note
    mlproject: |
      docker_env:
        image: busybox:1.37
        environment: [[STAGE, demo]]
      entry_points:
        train:
          parameters:
            epochs: int
            rate: {type: float, default: 1.0e-5}
          command: echo preparing $STAGE && echo training {epochs} epochs at {rate}
