import json
import os
import shutil

from e2e import tools
from e2e.programs import ROOT, run
from spanform.otlp.values import attributes
from tests.support.service import Backend, Service


def test_the_javascript_sdk_exports_json(start, tmp_path):
    backend = start(Backend())
    service = start(Service("--to", backend.grpc_url))
    (tmp_path / "node_modules").symlink_to(tools.javascript() / "node_modules")
    script = shutil.copy(ROOT / "e2e" / "javascript" / "export.js", tmp_path / "export.mjs")

    endpoint = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{service.http}"}
    sent = json.loads(run(tools.on_path("node"), script, env=os.environ | endpoint))

    [span] = backend.spans()
    got = attributes(span.attributes)
    assert (span.trace_id.hex(), span.span_id.hex()) == (sent["traceId"], sent["spanId"])
    assert json.loads(got["gen_ai.input.messages"]) == [
        {"role": "user", "parts": [{"type": "text", "content": "Wetter in Zürich? 🌨"}]}
    ]
    assert json.loads(got["gen_ai.output.messages"])[0]["parts"] == [{"type": "text", "content": "Schnee."}]
    assert (got["gen_ai.usage.input_tokens"], got["gen_ai.usage.output_tokens"]) == (21, 3)
    assert got["app.preview"].startswith("cut ")
