import subprocess
import sys

import spanform


def test_the_public_names_are_the_promised_ones():
    assert {name: getattr(spanform, name).__name__ for name in spanform.__all__} == {
        name: name
        for name in (
            *("read", "price", "ModelCall"),
            *("normalize_io", "NormalizedIO", "to_chatml", "to_eval_record", "to_tool_columns"),
            *("normalize_usage", "normalize_usage_many", "Usage", "UsageError", "AmbiguousUsageError"),
            *("InvalidCountError", "MissingModelError", "NotAnObjectError", "UnrecognizedUsageError"),
        )
    }


def loaded_by(code):
    script = f"import sys; {code}; print(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


def test_the_library_loads_neither_grpc_nor_the_service():
    loaded = loaded_by("from spanform import *")
    assert "spanform.dialects.core.normalize" in loaded
    assert loaded.isdisjoint({"grpc", "aiohttp", "pydantic", "google.protobuf", "spanform.service"})


def test_the_command_line_starts_without_the_core():
    loaded = loaded_by("import spanform.cli")
    assert "typer" in loaded
    assert loaded.isdisjoint({"grpc", "pydantic", "google.protobuf", "spanform.reading"})
