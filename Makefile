PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test bench lock

install: .venv/.app

run: .venv/.app
	$(BIN)/cachemeter app $(ARGS)

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2 --dist loadfile

bench: .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

# Needs uv. The pins carry no index or download addresses.
lock:
	uv pip compile -q pyproject.toml --universal --python-version 3.11 --no-header --no-annotate -o requirements.txt
	uv pip compile -q pyproject.toml --universal --python-version 3.11 --no-header --no-annotate --extra dev -c requirements.txt -o requirements-dev.txt
	echo '-e .' >> requirements.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.app: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@

.venv/.dev: requirements-dev.txt .venv/.app
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	touch $@
