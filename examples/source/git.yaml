# Push the folder `project` to a repository of yours, and put its URL here. The image and the command come from its MLproject.
apiVersion: projectrun.dev/v1alpha1
kind: ProjectRun
metadata:
  name: from-git
spec:
  source:
    git:
      url: https://git.example.com/ml/train.git
      revision: main
      subPath: project
  project:
    parameters: { epochs: 3 }
