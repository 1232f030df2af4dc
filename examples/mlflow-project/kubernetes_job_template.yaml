apiVersion: batch/v1
kind: Job
metadata:
  name: '{replaced with MLflow Project name}'
  namespace: default
spec:
  ttlSecondsAfterFinished: 600
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      imagePullSecrets:
        - name: registry
      containers:
        - name: '{replaced with MLflow Project name}'
          image: '{replaced with URI of Docker image created during Project execution}'
          command: ['{replaced with MLflow Project entry point command}']
          env:
            - name: MLFLOW_DISABLE_TELEMETRY
              value: 'true'
          resources:
            limits:
              memory: 1Gi
