PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test test-clients lint docs

demo: $(VENV)/core
	$(BIN)/agentmem demo

test: $(VENV)/dev
	$(BIN)/pytest -n auto -q

test-clients: $(VENV)/dev
	$(BIN)/pytest -m clients -v

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/dev
	$(BIN)/python scripts/command_reference.py > docs/commands.md

$(VENV)/core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -e .
	touch $@

$(VENV)/dev: $(VENV)/core
	$(BIN)/pip install --quiet -e ".[dev]"
	touch $@
