PYTHON ?= python3
BIN := .venv/bin
# Where the newest release of a library has no wheel, as on an Intel Mac, an older one that has will do.
INSTALL := $(BIN)/python -m pip install --quiet --prefer-binary --editable

.PHONY: demo test bench models

demo: .venv/has-serve .venv/tried-video
	$(BIN)/visavox demo

test: export OMP_NUM_THREADS = 1
test: .venv/has-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

bench: .venv/has-bench
	$(BIN)/python benchmarks/all.py

# Rebuilds the shipped models from the outside data in VISAVOX_SHARED, and the folder of photos in LFW.
models: .venv/has-test
	test -d "$(LFW)" || { echo "Name the folder of LFW's photos: make models LFW=..."; exit 2; }
	for recipe in face_shapes face voice voice_campplus lips synchrony; do $(BIN)/python recipes/$$recipe.py || exit; done
	$(BIN)/python recipes/face_artefacts.py "$(LFW)"
	$(BIN)/python recipes/portrait.py "$(LFW)" build/portrait

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(INSTALL) ".[$*]"
	touch $@

.venv/tried-video: .venv/has-serve
	$(INSTALL) ".[video]" || echo "The video extra cannot be installed here. All works but following lips in video."
	touch $@
