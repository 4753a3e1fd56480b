FROM python:3.11 AS build
# 1 compiles the core, which takes a few minutes: see docs/performance.md.
ARG SPANFORM_COMPILE=0
WORKDIR /build
COPY pyproject.toml hatch_build.py constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/spanform && /opt/spanform/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
# A volume for the disk queue that is mounted here takes over this owner.
RUN install --directory --owner 10001 --group 10001 /var/lib/spanform
COPY --from=build /opt/spanform /opt/spanform
ENV PATH=/opt/spanform/bin:$PATH
USER 10001:10001
EXPOSE 4317 4318 9464
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1:9464'); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
# The container's arguments are added to this command: --config FILE, --to ENDPOINT, --workers N.
ENTRYPOINT ["spanform", "serve", "--grpc", "0.0.0.0:4317", "--http", "0.0.0.0:4318", "--admin", "0.0.0.0:9464"]
