"""The Dockerfile's commands without a container engine: its directories are moved, and its ports are free ones."""

import json
import os
import re
import shutil
import subprocess
import sys

from e2e import corpus
from e2e.collector import send
from e2e.programs import ROOT, Program, listens, run
from spanform.otlp.values import attributes
from tests.support.service import Backend, free_port, wait_until

DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")


def stages(text):
    """Each stage as a list of instructions and their arguments."""
    return [re.findall(r"^([A-Z]+) (.*)", stage, re.MULTILINE) for stage in re.split(r"(?m)^FROM .*", text)[1:]]


def test_the_install_and_start_commands_give_a_healthy_service(start, tmp_path):
    ports = {port: str(free_port()) for port in ("4317", "4318", "9464")}
    moved = re.sub(r"(?<=[ =])/(?=build|opt)", f"{tmp_path}/", DOCKERFILE)
    build, final = stages(re.sub("|".join(ports), lambda port: ports[port[0]], moved))
    (base_image := tmp_path / "bin").mkdir()
    (base_image / "python").symlink_to(os.path.realpath(sys.executable))
    sent_to_engine = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)

    (workdir := tmp_path / "build").mkdir()
    for instruction, argument in build:
        if instruction == "COPY":
            *sources, target = argument.split()
            for source in sources:
                assert source in sent_to_engine
                (shutil.copytree if (ROOT / source).is_dir() else shutil.copy)(ROOT / source, workdir / target)
        elif instruction == "RUN":
            run("/bin/sh", "-c", argument, cwd=workdir, env=os.environ | {"PATH": f"{base_image}:{os.defpath}"})
    shutil.rmtree(workdir)  # only the environment reaches the final stage

    image, backend = dict(final), start(Backend())
    clean = ["env", "-i", image["ENV"].replace("$PATH", str(base_image))]
    health_check = [*clean, *json.loads(image["HEALTHCHECK"].partition(" CMD ")[2])]
    assert subprocess.run(health_check, capture_output=True).returncode == 1

    # A socket that is bound to 127.0.0.1 would not answer at 127.0.0.2.
    command = [*clean, *json.loads(image["ENTRYPOINT"]), "--to", backend.grpc_url, "--workers", "1"]
    container = start(Program(command, f"127.0.0.2:{ports['4317']}", "/"))
    wait_until(lambda: all(listens(f"127.0.0.2:{port}") for port in image["EXPOSE"].split()))
    wait_until(lambda: subprocess.run(health_check, capture_output=True).returncode == 0)
    send(container.address, corpus.captures("openinference-openai.history").traces)
    assert "gen_ai.input.messages" in attributes(backend.spans()[0].attributes)

    assert container.stop() == 0


def test_the_image_runs_as_a_numeric_user_other_than_root():
    """Kubernetes can only enforce `runAsNonRoot` on a number."""
    assert int(dict(stages(DOCKERFILE)[-1])["USER"].partition(":")[0]) > 0
