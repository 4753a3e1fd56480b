apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: spanform
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: spanform}
