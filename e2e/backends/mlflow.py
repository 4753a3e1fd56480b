import base64
import json

from e2e import tools
from e2e.programs import Program, fetch_json, free_port
from tests.corpus.score import decoded
from tests.support.shown import Shown


class Mlflow:
    recipe = "mlflow.yaml"

    def __init__(self, url):
        self.url = url

    @staticmethod
    def server(directory):
        port = free_port()
        settings = {
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_MODEL_CATALOG_URI": "",
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }
        flags = ["--host=127.0.0.1", f"--port={port}", "--backend-store-uri=sqlite:///mlflow.db", "--workers=1"]
        return Program([tools.mlflow(), "-m", "mlflow", "server", *flags], f"127.0.0.1:{port}", directory, settings)

    def new_project(self, name):
        return fetch_json(f"{self.url}/api/2.0/mlflow/experiments/create", {"name": name})["experiment_id"]

    def headers(self, project):
        return {"x-mlflow-experiment-id": project}

    def variables(self, project):
        return {"MLFLOW_TRACKING_URI": self.url, "MLFLOW_EXPERIMENT_ID": project}

    def span_count(self, project):
        """None, as it has stored the spans by the time it answers."""

    def read(self, project):
        """What it shows of each span, and the input and output tokens of each trace, by their ids."""
        spans, totals = {}, {}
        for info in self.traces(project):
            trace = info["trace_id"].removeprefix("tr-")
            usage = json.loads(info.get("trace_metadata", {}).get("mlflow.trace.tokenUsage", "{}"))
            totals[trace] = (usage.get("input_tokens", 0), usage.get("output_tokens", 0))
            found = fetch_json(f"{self.url}/api/3.0/mlflow/traces/get?trace_id=tr-{trace}&allow_partial=true")
            for span in found["trace"]["spans"]:
                spans[base64.b64decode(span["span_id"]).hex()] = _shown(trace, span)
        return spans, totals

    def traces(self, project):
        location = {"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": project}}
        found, token = [], ""
        while token is not None:
            search = {"locations": [location], "max_results": 500, "page_token": token}
            page = fetch_json(f"{self.url}/api/3.0/mlflow/traces/search", search)
            found, token = found + page.get("traces", []), page.get("next_page_token") or None
        return found

    def list_url(self, project):
        return f"{self.url}/#/experiments/{project}/traces?startTimeLabel=ALL"

    def open_span(self, page, project, trace, span, name):
        """The last one of that name, since a span has no address."""
        page.goto(f"{self.list_url(project)}&selectedEvaluationId=tr-{trace}")
        page.get_by_role("dialog").get_by_text(name, exact=True).last.dispatch_event("click")


def _plain(value):
    kind, inner = next(iter(value.items()), (None, None))
    if kind == "array_value":
        return [_plain(item) for item in inner.get("values", [])]
    if kind == "kvlist_value":
        return {pair["key"]: _plain(pair.get("value", {})) for pair in inner.get("values", [])}
    return int(inner) if kind == "int_value" else inner


def _shown(trace, span):
    attributes = {pair["key"]: decoded(_plain(pair.get("value", {}))) for pair in span["attributes"]}
    kind, usage = attributes.get("mlflow.spanType"), attributes.get("mlflow.chat.tokenUsage")
    shown = Shown(trace, None if kind == "UNKNOWN" else kind)
    shown.input, shown.output = attributes.get("mlflow.spanInputs"), attributes.get("mlflow.spanOutputs")
    shown.listed = (shown.input, shown.output)
    shown.tools = attributes.get("mlflow.chat.tools")
    if kind in ("LLM", "CHAT_MODEL"):
        shown.model = attributes.get("mlflow.llm.model")
    if kind == "RETRIEVER" and isinstance(shown.output, list):
        shown.documents = sum(isinstance(each, dict) and "page_content" in each for each in shown.output)
    if isinstance(usage, dict):
        shown.tokens = (usage.get("input_tokens"), usage.get("output_tokens"))
        shown.cached = usage.get("cache_read_input_tokens")
    shown.cost = (attributes.get("mlflow.llm.cost") or {}).get("total_cost")
    # Its page has a reader for each of a dozen formats. So that no format is at a disadvantage, any place counts.
    shown.asked, shown.answered = _texts(shown.input), _texts(shown.output)
    shown.calls = _calls(shown.output)
    return shown


def _texts(value):
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)]
    return [value] if isinstance(value, str) else []


def _calls(value):
    value = decoded(value)
    if isinstance(value, list):
        return [call for item in value for call in _calls(item)]
    if not isinstance(value, dict):
        return []
    names = [value[key] for key in ("name", "toolName", "tool_name") if key in value]
    own = [(name, value[key]) for name in names for key in ("arguments", "args", "input") if key in value]
    return own + _calls(list(value.values()))
