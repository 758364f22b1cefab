PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --no-compile
PINNED := $(PIP) --constraint constraints.txt
DEMO := runs/demo
MINUTES ?= 1
DEVICE ?= auto

# pip compiles no bytecode here, so Python must be allowed to keep that of the modules it uses.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test kernels lint site

# Train briefly on both games, then show how the networks do against the bots.
demo: .venv/train
	$(BIN)/python examples/demo.py --minutes $(MINUTES) --device $(DEVICE) --out $(DEMO)

# The tests run with every array index checked. The kernels compile while the linters run.
TESTING := OMP_NUM_THREADS=1 NUMBA_BOUNDSCHECK=1
test: .venv/dev
	$(MAKE) --no-print-directory -j 2 kernels lint site
	$(TESTING) $(BIN)/pytest -q -n 2 --dist worksteal

kernels: .venv/dev
	$(TESTING) $(BIN)/python tools/compile_kernels.py

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

site: .venv/dev
	$(BIN)/mkdocs build

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info[:2] != (3, 14) and "Python 3.14 is needed: try make PYTHON=python3.14")'
	$(PYTHON) -m venv .venv

# One stamp for each extra. torch goes first, so that no other package picks its version.
.venv/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PINNED) --quiet torch
	$(PINNED) --quiet --editable ".[dev]"
	touch $@

# A torch that is there already stays. Else it is the tested one, or any that this machine can have.
.venv/train: pyproject.toml | $(BIN)/python
	@echo "Installing torch. On Linux that can bring 3 GB of CUDA libraries: the README says how to do without."
	$(BIN)/python -c "import torch" 2>/dev/null || $(PINNED) torch || $(PIP) torch
	$(PIP) --editable ".[train]"
	touch $@
