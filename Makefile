PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
DEMO := runs/demo
MINUTES ?= 1

.PHONY: demo test lint

# Train briefly on both games, then show how the networks do against the bots.
demo: .venv/train
	$(BIN)/python examples/demo.py --minutes $(MINUTES) --out $(DEMO)

# The rules and the agents' kernels are tested a second time with every array index checked.
test: lint
	OMP_NUM_THREADS=1 $(BIN)/python tools/compile_kernels.py
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile
	OMP_NUM_THREADS=1 NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -m bounds

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# One stamp for each extra. torch goes first, so that no other package picks its version.
.venv/train .venv/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) torch
	$(PIP) --editable ".[$(@F)]"
	touch $@
