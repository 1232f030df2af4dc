# An MLflow kubernetes_job_template.yaml, pasted under jobTemplate with its placeholders left in.
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: pasted-mlflow-template
spec:
  image: busybox:1.37
  command: [sh, -c, 'echo "alpha is $ALPHA"']
  env:
    - { name: ALPHA, value: '0.5' }
  jobTemplate:
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: '{replaced with MLflow Project name}'
    spec:
      ttlSecondsAfterFinished: 100
      backoffLimit: 0
      template:
        spec:
          containers:
            - name: '{replaced with MLflow Project name}'
              image: '{replaced with URI of Docker image created during Project execution}'
              command: ['{replaced with MLflow Project entry point command}']
              env: ['{appended with MLFLOW_TRACKING_URI, MLFLOW_RUN_ID and MLFLOW_EXPERIMENT_ID}']
              resources:
                limits:
                  memory: 512Mi
                requests:
                  memory: 256Mi
          restartPolicy: Never
