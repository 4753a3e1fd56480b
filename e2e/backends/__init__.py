"""The real Phoenix and MLflow: starting them, and what they show."""
