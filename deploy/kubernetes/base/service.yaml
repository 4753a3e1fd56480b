# Headless, so that the name resolves to every ready pod: a gRPC sender keeps one connection open,
# and behind a cluster IP all of its traffic would go to a single pod.
apiVersion: v1
kind: Service
metadata:
  name: spanform
spec:
  clusterIP: None
  ports:
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: grpc}
    - {name: otlp-http, port: 4318, targetPort: otlp-http}
    - {name: admin, port: 9464, targetPort: admin}
