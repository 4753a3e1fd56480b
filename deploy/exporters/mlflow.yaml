exporters:
  otlp_http/mlflow:
    endpoint: ${env:MLFLOW_TRACKING_URI:-http://localhost:5000}
    headers:
      x-mlflow-experiment-id: ${env:MLFLOW_EXPERIMENT_ID:-0}
    signals: [traces]
    conventions: [mlflow]
