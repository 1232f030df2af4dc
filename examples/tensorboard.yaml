# Writes a loss curve to a claim, and asks for a TensorBoard on it. Open it with: projectrun tensorboard curves
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: curves
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: curves
spec:
  image: tensorflow/tensorflow:2.20.0
  command:
    - python
    - -c
    - |
      from tensorboard.summary import Writer

      writer = Writer("/output/logs/baseline")
      for step in range(100):
          writer.add_scalar("loss", 1 / (step + 1), step)
      writer.close()
  tensorboard:
    logdir: /output/logs
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - name: main
              volumeMounts:
                - { name: output, mountPath: /output }
          volumes:
            - name: output
              persistentVolumeClaim: { claimName: curves }
