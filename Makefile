PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test bench models

demo: .venv/has-serve,video
	$(BIN)/visavox demo

test: .venv/has-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest

bench: .venv/has-bench
	$(BIN)/python benchmarks/all.py

# Rebuilds the shipped models from the outside data in VISAVOX_SHARED.
models: .venv/has-test
	for recipe in face_shapes face voice lips; do $(BIN)/python recipes/$$recipe.py || exit; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
