PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.lock
export PATH := $(BIN):$(PATH)

.PHONY: run test lint soak mutate bench lock compiled

# The release gate.
run: $(VENV)/.runtime
	$(BIN)/cctr corpus/business-rules/ --strict

# All tests. Fails if branch coverage is below the floor in pyproject.toml.
test: $(VENV)/.dev compiled
	$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest -q -n auto
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict cctr fixture
	$(BIN)/lint-imports

# The tests again, with far more examples for each property.
soak: $(VENV)/.dev compiled
	CCTR_SOAK=1 $(BIN)/pytest -q -n auto

mutate: $(VENV)/.dev
	$(BIN)/python tests/mutation/mutate.py

bench: $(VENV)/.dev compiled
	$(INSTALL) prysk
	$(BIN)/python tests/bench/measure.py $(ONLY)

lock: $(VENV)/.runtime
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11.5 --extra dev \
		--no-header --no-annotate --output-file requirements.lock pyproject.toml

# Tests start cctr thousands of times, also where Python is told to write no bytecode.
compiled: $(VENV)/.dev
	@$(BIN)/python -m compileall -q cctr

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: $(VENV)/pyvenv.cfg pyproject.toml requirements.lock
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/pyvenv.cfg pyproject.toml requirements.lock
	$(INSTALL) --editable '.[dev]'
	@# Jupyter brings this along, and with it every import of jsonschema takes seconds.
	$(BIN)/pip uninstall --quiet --yes rfc3987-syntax
	@touch $@ $(VENV)/.runtime
