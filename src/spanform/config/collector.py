"""What to tell someone who copied a Collector's configuration, where a guess at the spelling would mislead."""

from typing import Final

# By a key's own name, wherever it is unknown.
KEY_HINTS: Final = {
    "service": "spanform has no pipelines; remove this section, and list `signals` on an exporter to choose its data",
    "processors": "spanform has no processors; remove this section, or run them in a Collector in front of spanform",
    "connectors": "spanform has no connectors; remove this section",
    "extensions": "spanform has no extensions; remove this section. Health checks are at admin.endpoint",
    "authenticator": "list the tokens here, as `bearer_tokens: [...]`",
    "auth": "credentials for a backend go in an exporter's `headers`, and those for senders under a protocol's `auth`",
    "storage": "the queue is always on disk; name its place with `directory`",
    "batch": "spanform forwards requests as they come; remove this key",
    "include_metadata": "remove this key, and list the headers to pass on in an exporter's `forward_headers`",
    "remove_originals": "originals are removed unless the top level or an exporter says `originals: keep`",
}

EXPORTER_HINTS: Final = {
    "otlp": "write otlp_grpc, the Collector's present name for it",
    "otlphttp": "write otlp_http, the Collector's present name for it",
    "debug": "spanform prints a line for each GenAI span when it has no exporter; remove this one",
}
