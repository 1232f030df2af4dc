# Makes some data, searches for a learning rate, trains with the best one, and scores the model.
# The four steps may be applied in any order. They share a volume, and pass paths and numbers on.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: chain
spec:
  accessModes: [ReadWriteMany]
  resources: { requests: { storage: 1Gi } }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: chain
data:
  prepare.sh: |
    seq 100 | awk '{ print $1 / 100, 3 * $1 / 100 }' > /data/points
    echo path=/data/points > "$PROJECTRUN_OUTPUTS"
  train.sh: |
    awk -v lr="$LR" -v epochs="$1" -v model="/data/$HOSTNAME.model" '
      { x[NR] = $1; y[NR] = $2 }
      END {
        for (epoch = 1; epoch <= epochs; epoch++) {
          for (i = loss = 0; ++i <= NR;) { error = w * x[i] - y[i]; loss += error * error / NR; w -= lr * error * x[i] }
          print "epoch=" epoch " loss=" loss
        }
        print w > model
        print "model=" model > ENVIRON["PROJECTRUN_OUTPUTS"]
      }' "$DATA"
  evaluate.sh: |
    awk -v w="$(cat "$MODEL")" '{ sum += (w * $1 - $2) * (w * $1 - $2) } END { print "error=" sum / NR }' "$DATA"
---
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRunTemplate
metadata:
  name: chain
spec:
  image: busybox:1.37
  source:
    configMap: { name: chain }
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - name: main
              volumeMounts: [{ name: data, mountPath: /data }]
          volumes:
            - name: data
              persistentVolumeClaim: { claimName: chain }
---
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: prepare
spec:
  templateRef: { name: chain }
  command: [sh, prepare.sh]
---
apiVersion: projectrun.dev/v1alpha1
kind: RunSweep
metadata:
  name: search
spec:
  run:
    templateRef: { name: chain }
    command: [sh, train.sh, '2']
    needs:
      - { name: prepare, env: { DATA: outputs.path } }
  passAs: env
  parameters:
    LR: { values: [0.001, 0.05, 0.01] }
  objective: { metric: loss, goal: minimize }
---
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: train
spec:
  templateRef: { name: chain }
  command: [sh, train.sh, '20']
  needs:
    - { name: prepare, env: { DATA: outputs.path } }
    - { kind: RunSweep, name: search, env: { LR: parameters.LR } }
---
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: evaluate
spec:
  templateRef: { name: chain }
  command: [sh, evaluate.sh]
  metrics: { names: [error] }
  needs:
    - { name: prepare, env: { DATA: outputs.path } }
    - { name: train, env: { MODEL: outputs.model } }
