# Looks for the learning rate and momentum with which gradient descent best fits a line. Runs that lag are stopped.
apiVersion: projectrun.dev/v1alpha1
kind: RunSweep
metadata:
  name: descent
spec:
  run:
    image: busybox:1.37
    command:
      - sh
      - -c
      - |
        trap exit TERM
        awk -v lr="$lr" -v momentum="$momentum" 'BEGIN {
          for (epoch = 1; epoch <= 12; epoch++) {
            velocity = momentum * velocity + 2 * (weight - 3)
            weight -= lr * velocity
            print "epoch=" epoch " loss=" (weight - 3) * (weight - 3)
            fflush(); system("sleep 0.7")
          }
        }' &
        wait $!
    metrics: { names: [loss], step: epoch, totalSteps: 12 }
  passAs: env
  method: random
  parameters:
    lr: { min: 0.001, max: 1, scale: log }
    momentum: { values: [0, 0.5] }
  objective: { metric: loss, goal: minimize }
  earlyStopping: { minSteps: 3 }
  maxRuns: 8
  seed: 1
