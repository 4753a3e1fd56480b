# The base as a StatefulSet, with a volume for each replica's disk queue.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [../base]

configMapGenerator:
  - name: spanform
    behavior: replace
    files: [config.yaml]

patches:
  - path: stateful-set.yaml
    target: {kind: Deployment, name: spanform}
    options: {allowKindChange: true}
  # No autoscaler: a replica that is scaled away leaves acknowledged spans behind on its volume.
  - patch: |
      $patch: delete
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: spanform}
