PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.lock
export PATH := $(BIN):$(PATH)

.PHONY: run test coverage lint soak mutate bench lowest lock compiled

# The release gate.
run: $(VENV)/.runtime
	$(BIN)/cctr corpus/business-rules/ --strict

test: $(VENV)/.dev compiled
	$(BIN)/pytest -q -n auto --dist worksteal

# The same tests, more slowly. Fails if branch coverage is below the floor in pyproject.toml.
coverage: $(VENV)/.dev compiled
	$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest -q -n auto --dist worksteal
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict cctr fixture
	$(BIN)/lint-imports

# The tests again, with far more examples for each property.
soak: $(VENV)/.dev compiled
	CCTR_SOAK=1 $(BIN)/pytest -q -n auto --dist worksteal

mutate: $(VENV)/.dev
	$(BIN)/python tests/mutation/mutate.py

bench: $(VENV)/.dev compiled
	$(INSTALL) prysk
	$(BIN)/python tests/bench/measure.py $(ONLY)

# A sample of the tests that uses every dependency, on the lowest version that we declare of each.
LOWEST := build/lowest
LOWEST_TESTS := _lsp cli/test_command.py check/expressions/test_functions.py check/expressions/test_schema.py \
	drivers/http/test_auth.py drivers/http/test_decoding.py drivers/http/test_until.py \
	drivers/mock/test_server.py drivers/terminal/test_emulator.py \
	drivers/terminal/test_transcript.py engine/scope/test_environments.py openapi/test_overlay.py \
	openapi/test_validation.py report/terminal/test_drawing.py report/test_coverage.py \
	runner/modes/test_watch.py sources/test_markdown.py syntax/test_schema_patterns.py

lowest: $(VENV)/pyvenv.cfg
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable .
	$(BIN)/uv pip install --quiet --python $(LOWEST) hypothesis pytest trustme
	$(LOWEST)/bin/python -m pytest -q $(addprefix tests/,$(LOWEST_TESTS))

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
