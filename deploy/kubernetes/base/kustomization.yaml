apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml

labels:
  - pairs: {app.kubernetes.io/name: spanform}
    includeSelectors: true

# The name of the ConfigMap holds a hash of the file, so changing the file rolls the pods.
configMapGenerator:
  - name: spanform
    files: [config.yaml]

# Build the Dockerfile, push the image, and give its name here as `newName`.
images:
  - name: spanform
    newTag: 0.1.0
