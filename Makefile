PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
READY = $(VENV)/.installed
PYTEST = $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# The install skips byte-compiling, so Python must be free to keep what it compiles on import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: figures test test-system bench lab

figures: $(READY)
	$(BIN)/morpion run

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(PYTEST) -m "not system"

test-system: $(READY)
	$(PYTEST) -m system

bench: $(READY)
	$(BIN)/python benchmarks/speed.py $(if $(RANDOM_PEER),--random-peer "$(RANDOM_PEER)") \
		$(if $(NRPA_PEER),--nrpa-peer "$(NRPA_PEER)")

lab: $(READY)
	$(BIN)/jupyter lab notebooks

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
	touch $@
