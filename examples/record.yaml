# Keeps all that arrives in a file, for `spanform doctor`, `view` or `normalize`.
exporters:
  file:
    path: spans.jsonl
