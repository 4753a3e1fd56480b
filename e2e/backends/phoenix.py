import re
from pathlib import Path

from e2e import tools
from e2e.programs import Program, fetch_json, free_port
from tests.support.shown import Shown

_FIGURES = """query ($name: String!, $after: String) { getProjectByName(name: $name) {
  spans(first: 1000, after: $after) { pageInfo { hasNextPage endCursor }
  edges { node {
    spanId parentId cumulativeTokenCountPrompt cumulativeTokenCountCompletion costSummary { total { cost } }
  } }
} } }"""


class Phoenix:
    recipe = "phoenix.yaml"

    def __init__(self, url):
        self.url = url

    @staticmethod
    def server(directory):
        port = free_port()
        settings = {
            "PHOENIX_HOST": "127.0.0.1",
            "PHOENIX_PORT": str(port),
            "PHOENIX_WORKING_DIR": str(directory),
            "PHOENIX_TELEMETRY_ENABLED": "false",
            "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
            "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
            "PHOENIX_ENABLE_MCP_SERVER": "false",
        }
        command = [tools.phoenix(), "-P", Path(__file__).with_name("phoenix_on_loopback.py"), "serve"]
        return Program(command, f"127.0.0.1:{port}", directory, settings)

    def new_project(self, name):
        return fetch_json(f"{self.url}/v1/projects", {"name": name})["data"]["name"]

    def headers(self, project):
        return {"x-project-name": project}

    def variables(self, project):
        return {"PHOENIX_COLLECTOR_ENDPOINT": self.url, "PHOENIX_PROJECT_NAME": project}

    def span_count(self, project):
        query = "query ($name: String!) { getProjectByName(name: $name) { recordCount } }"
        return self._project(query, project)["recordCount"]

    def read(self, project):
        """What it shows of each span, and the input and output tokens of each trace, by their ids."""
        spans, cursor = {}, ""
        while cursor is not None:
            page = fetch_json(f"{self.url}/v1/projects/{project}/spans?limit=1000{cursor and '&cursor=' + cursor}")
            spans |= {span["context"]["span_id"]: _shown(span) for span in page["data"]}
            cursor = page["next_cursor"]
        totals = {}
        for node in self._figures(project):
            shown = spans[node["spanId"]]
            shown.cost = node["costSummary"] and node["costSummary"]["total"]["cost"]
            if node["parentId"] not in spans:
                asked, answered = totals.get(shown.trace, (0, 0))
                asked += node["cumulativeTokenCountPrompt"] or 0
                totals[shown.trace] = (asked, answered + (node["cumulativeTokenCountCompletion"] or 0))
        return spans, totals

    def list_url(self, project):
        found = fetch_json(f"{self.url}/v1/projects/{project}")["data"]["id"]
        return f"{self.url}/projects/{found}/spans?timeRangeStart=2026-01-01T00:00:00Z"

    def open_span(self, page, project, trace, span, name):
        page.goto(f"{self.url}/redirects/spans/{span}")

    def _figures(self, project, after=None):
        found = self._project(_FIGURES, project, after=after)["spans"]
        rest = self._figures(project, found["pageInfo"]["endCursor"]) if found["pageInfo"]["hasNextPage"] else []
        return [edge["node"] for edge in found["edges"]] + rest

    def _project(self, query, name, **variables):
        answer = fetch_json(f"{self.url}/graphql", {"query": query, "variables": {"name": name} | variables})
        assert "errors" not in answer, answer
        return answer["data"]["getProjectByName"]


def _shown(span):
    attributes, kind = span["attributes"], span["span_kind"]
    asked, answered = (_under(attributes, f"llm.{side}_messages.") for side in ("input", "output"))
    shown = Shown(span["context"]["trace_id"], None if kind == "UNKNOWN" else kind)
    documents = _under(attributes, "retrieval.documents.") + _under(attributes, "reranker.output_documents.")
    embedded = _under(attributes, "embedding.embeddings.")
    shown.input = _present(attributes.get("input.value"), attributes.get("tool.parameters"), asked, embedded)
    stated = attributes.get("output.value")
    is_stub = re.fullmatch(r'\{("(id|model)": "[^"]*"(, )?)+\}', str(stated))  # what Phoenix derives where none is
    shown.output = _present(None if is_stub else stated, answered, documents)
    shown.documents = len(documents)
    shown.listed = (attributes.get("input.value"), stated)
    shown.tools = _under(attributes, "llm.tools.")  # like the messages, under Attributes unless the kind is LLM
    if kind == "LLM":
        shown.model = attributes.get("llm.model_name")
        shown.asked = [text for message in asked if message.get("message.role") == "user" for text in _texts(message)]
        shown.answered = [text for message in answered for text in _texts(message)]
        for call in (call for message in answered for call in _under(message, "message.tool_calls.")):
            shown.calls.append((call.get("tool_call.function.name"), call.get("tool_call.function.arguments")))
        if "llm.token_count.prompt" in attributes:
            shown.tokens = (attributes["llm.token_count.prompt"], attributes.get("llm.token_count.completion"))
        shown.cached = attributes.get("llm.token_count.prompt_details.cache_read")
        shown.reasoning = attributes.get("llm.token_count.completion_details.reasoning")
    return shown


def _under(attributes, prefix):
    """The items of a flattened list, each still flat."""
    items = {}
    for key, value in attributes.items():
        index, _, rest = key.removeprefix(prefix).partition(".")
        if key.startswith(prefix) and index.isdigit():
            items.setdefault(int(index), {})[rest] = value
    return [items[index] for index in sorted(items)]


def _texts(message):
    blocks = [block.get("message_content.text") for block in _under(message, "message.contents.")]
    return [text for text in (message.get("message.content"), *blocks) if isinstance(text, str)]


def _present(*values):
    return [value for value in values if value not in (None, "", [], "{}", "[]", "null")]
