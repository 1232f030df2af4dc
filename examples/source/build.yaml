# As git.yaml, but the code is baked into an image first. Put in your own repository and registry, and create the login:
#   kubectl create secret docker-registry registry-login --docker-server=… --docker-username=… --docker-password=…
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: built
spec:
  source:
    git:
      url: https://git.example.com/ml/train.git
      subPath: project
  build:
    repository: registry.example.com/ml/train
    secretRef: { name: registry-login }
  project:
    parameters: { epochs: 3 }
