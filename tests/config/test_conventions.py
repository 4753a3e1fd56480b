import pytest
import yaml
from typer.testing import CliRunner

from spanform.cli import app
from spanform.config import ConfigError, load_config
from spanform.config.flags import with_flags
from tests.support.conventions import CORPUS

NO_FLAGS = {"grpc": None, "http": None, "admin": None, "to": None, "workers": None, "ui": False}
SOMEWHERE = "https://traces.example"
LANGFUSE = {"endpoint": f"{SOMEWHERE}/api/public/otel"}


@pytest.fixture
def file(tmp_path):
    def write(exporter, kind="otlp_http", **top):
        path = tmp_path / "config.yaml"
        path.write_text(yaml.safe_dump({"exporters": {kind: exporter}, **top}))
        return path

    return write


def chosen(path, **flags):
    [conventions] = with_flags(load_config(path), **NO_FLAGS | flags).conventions_by_exporter().values()
    return conventions


@pytest.mark.parametrize(
    ("exporter", "expected"),
    [
        (LANGFUSE, "langfuse"),
        ({"traces_endpoint": f"{SOMEWHERE}:6006/lf/api/public/otel/v1/traces"}, "langfuse"),
        ({"endpoint": SOMEWHERE, "headers": {"X-MLflow-Experiment-Id": "3"}}, "mlflow"),
        ({"endpoint": SOMEWHERE, "forward_headers": ["x-mlflow-experiment-id"]}, "mlflow"),
        ({"endpoint": SOMEWHERE, "headers": {"DD-API-KEY": "k"}}, "datadog"),
        ({"endpoint": SOMEWHERE, "headers": {"x-project-name": "shop"}}, "openinference"),
        ({"endpoint": f"{SOMEWHERE}:6006"}, "openinference"),
        ({"endpoint": f"{SOMEWHERE}:4318", "logs_endpoint": f"{SOMEWHERE}:6006/v1/logs"}, "genai"),
    ],
)
def test_an_exporters_settings_give_its_backend_away(file, exporter, expected):
    assert chosen(file(exporter)) == expected


def test_so_do_those_of_a_grpc_exporter_and_the_to_flag(file):
    assert chosen(file({"endpoint": "[::1]:4319", "headers": {"x-project-name": "a"}}, "otlp_grpc")) == "openinference"
    assert chosen(None, to="http://localhost:6006") == "openinference"
    assert chosen(None, to=f"{SOMEWHERE}/api/public/otel/v1/traces") == "langfuse"


def test_the_flag_comes_before_the_exporter_and_that_before_the_top_level(file):
    own = LANGFUSE | {"conventions": ["MLflow", "genai", "genai"]}

    assert chosen(file(LANGFUSE, conventions="datadog")) == "datadog"
    assert chosen(file(own, conventions=["datadog"])) == "genai, mlflow"
    assert chosen(file(own), conventions=("openinference",)) == "openinference"


def test_conventions_are_no_policy_that_the_to_flag_could_lose(file):
    assert chosen(file(LANGFUSE | {"conventions": ["mlflow"]}, content="none"), to=SOMEWHERE) == "genai"


@pytest.mark.parametrize("listed", [[], ["phoenix"], [{"a": 1}]])
def test_an_unknown_convention_is_refused_with_the_known_ones(file, listed):
    with pytest.raises(ConfigError, match=r"conventions.*genai, openinference"):
        load_config(file(LANGFUSE | {"conventions": listed}))


def test_validate_says_which_were_chosen(file):
    assert "otlp_http: conventions: langfuse" in CliRunner().invoke(app, ["validate", str(file(LANGFUSE))]).output


def test_normalize_takes_the_flag_or_an_exporters_conventions(file, tmp_path):
    def written(*flags):
        capture, out = CORPUS / "captures" / "aisdk5-anthropic.history.jsonl", tmp_path / "out.jsonl"
        assert CliRunner().invoke(app, ["normalize", str(capture), "-o", str(out), *flags]).exit_code == 0
        keys = ("gen_ai.input.messages", "langfuse.observation.input", "mlflow.spanInputs")
        return [key for key in keys if f'"key":"{key}"' in out.read_text()]

    assert written("--conventions", "genai,mlflow") == ["gen_ai.input.messages", "mlflow.spanInputs"]
    assert written("-c", str(file(LANGFUSE)), "--exporter", "otlp_http") == ["langfuse.observation.input"]
