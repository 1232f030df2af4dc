# Its loss and progress show in status while it runs, and the model's path when it succeeds.
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: metrics
spec:
  image: busybox:1.37
  command:
    - sh
    - -c
    - |
      for epoch in 1 2 3 4 5 6 7 8 9 10; do
        awk -v n="$epoch" 'BEGIN { print "epoch=" n " loss=" 1 / n " val_loss=" 2 / n }'
        sleep 1
      done
      echo model=s3://models/example.pt >> "$PROJECTRUN_OUTPUTS"
  metrics:
    names: [loss, val_loss]
    step: epoch
    totalSteps: 10
