# Whatever a Job can say goes under jobTemplate. The run's own fields go onto the main container.
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: job-template
spec:
  command: [sh, -c, 'echo "training on $(wc -l < /data/rows) rows at a rate of $LEARNING_RATE"']
  env:
    - { name: LEARNING_RATE, value: '0.01' }
  resources:
    limits: { memory: 64Mi }
  retries: 2
  jobTemplate:
    spec:
      template:
        spec:
          volumes:
            - { name: data, emptyDir: {} }
          initContainers:
            - name: fetch
              image: busybox:1.37
              command: [sh, -c, 'seq 100 > /data/rows']
              volumeMounts: [{ name: data, mountPath: /data }]
          containers:
            - name: main
              image: busybox:1.37
              volumeMounts: [{ name: data, mountPath: /data }]
