apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: spanform
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: spanform}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}
  behavior:
    scaleDown: # each change moves services between replicas, away from the log records held for them
      stabilizationWindowSeconds: 600
