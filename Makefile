PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: run test lint docs e2e bench

run: $(VENV)/.installed
	$(BIN)/spanform serve --ui

# Without cached bytecode, each process of the tests would compile the source again.
test: $(VENV)/.dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n auto --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

e2e: $(VENV)/.e2e
	$(BIN)/python -m e2e.tools
	$(BIN)/pytest -q e2e

docs: $(VENV)/.dev
	$(BIN)/python -m tests.support.key_reference

# Options go in ARGS: make bench ARGS=--help. Without any, the soak run follows.
bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)
	$(if $(ARGS),,$(BIN)/python -m benchmarks.policies)
	$(if $(ARGS),,$(BIN)/python -m benchmarks.ledger)
	$(if $(ARGS),,$(BIN)/python -m benchmarks.view)
	$(if $(ARGS),,$(BIN)/python -m benchmarks.spend_report)
	$(if $(ARGS),,$(BIN)/python -m benchmarks.soak)

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@

$(VENV)/.e2e: $(VENV)/.dev
	$(BIN)/pip install -q -c constraints.txt -e '.[e2e]'
	touch $@
