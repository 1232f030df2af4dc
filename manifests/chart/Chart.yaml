apiVersion: v2
name: projectrun-operator
description: A Kubernetes operator for machine-learning runs
type: application
version: 0.1.0
appVersion: 0.1.0
