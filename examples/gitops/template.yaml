apiVersion: projectrun.dev/v1alpha1
kind: ProjectRunTemplate
metadata:
  name: trainer
spec:
  image: busybox
  command: [echo, 'training for $(EPOCHS) epochs at rate $(RATE)']
  env:
    - { name: EPOCHS, value: '10' }
    - { name: RATE, value: '0.01' }
  timeout: 12h
  ttlAfterFinished: 7d
