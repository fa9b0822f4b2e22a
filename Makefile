PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet

# The question reaches the command through the environment, so make and the shell leave it as text.
unexport Q
export QUESTION := $(value Q)

.PHONY: run web test test-full test-live lint bench eval

run: $(VENV)/.installed
	@$(BIN)/weatherkit doctor --env-only multi_tool_agent
	@$(BIN)/adk run multi_tool_agent $(if $(value Q),-- "$$QUESTION")

web: $(VENV)/.installed
	@$(BIN)/weatherkit doctor --env-only
	$(BIN)/adk web

test: $(VENV)/.installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

# Also needs Chromium and PostgreSQL; .ci/run shows how to install them.
test-full: $(VENV)/.installed-dev
	$(BIN)/pytest -m full

# Calls the real services, with the keys in .env. It is not part of CI.
test-live: $(VENV)/.installed
	$(BIN)/pytest -m live tests/live

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/.installed
	$(BIN)/python -m benchmarks.hosted
	$(BIN)/python -m benchmarks.startup
	$(BIN)/python -m benchmarks.features
	$(BIN)/python -m benchmarks.embedded

eval: $(VENV)/.installed
	$(BIN)/python -m benchmarks.places
	$(BIN)/python -m benchmarks.days
	$(BIN)/python -m benchmarks.prefetch
	$(BIN)/python -m benchmarks.accuracy $(ARGS)
	$(BIN)/python -m benchmarks.write_probes
	$(BIN)/python -m benchmarks.bfcl

# pip fetches one package at a time, so a new environment is filled by several pip processes.
$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)
	grep == requirements.txt >$(VENV)/pins.txt
	tr '\n' '\0' <$(VENV)/pins.txt | xargs -0 -n 20 -P 8 $(PIP) wheel --no-deps --wheel-dir $(VENV)/wheels
	$(PIP) install --no-compile --no-deps --no-index --find-links $(VENV)/wheels -r $(VENV)/pins.txt
	@rm -r $(VENV)/wheels $(VENV)/pins.txt

# Python compiles only the modules that it imports. If it may not store them, all are compiled here.
$(VENV)/.installed: requirements.txt pyproject.toml | $(BIN)/python
	$(PIP) install --no-compile -r requirements.txt
	$(if $(PYTHONDONTWRITEBYTECODE),$(BIN)/python -m compileall -qq -j 0 $(VENV)/lib || true)
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(PIP) install -e '.[dev,postgres]'
	@touch $@
