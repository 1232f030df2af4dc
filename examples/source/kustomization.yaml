# kubectl apply -k examples/source
resources:
  - config-map.yaml
configMapGenerator:
  - name: countdown
    files:
      - project/MLproject
      - project/train.sh
configurations:
  - name-reference.yaml
