# Two steps, every night at two in Paris. `projectrun trigger nightly` starts them now.
apiVersion: projectrun.dev/v1alpha1
kind: RunSchedule
metadata:
  name: nightly
spec:
  schedule: '0 2 * * *'
  timeZone: Europe/Paris
  runs:
    - name: prepare
      spec:
        image: busybox:1.37
        command: [sh, -c, 'echo "path=s3://data/$PROJECTRUN_SCHEDULED_TIME" > "$PROJECTRUN_OUTPUTS"']
    - name: train
      spec:
        image: busybox:1.37
        command: [sh, -c, 'echo "training on $DATA"']
        needs:
          - { name: prepare, env: { DATA: outputs.path } }
