PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
FOR_SERIES = $(VENV)/.series
FOR_TESTS = $(VENV)/.installed
# The pinned versions are those tested on Linux. Some have no build for an older macOS.
PINS = $(if $(filter Linux,$(shell uname)),--constraint constraints.txt)
PIP = $(BIN)/python -m pip install --quiet --no-compile $(PINS)
PYTEST = $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# The install skips byte-compiling, so Python must be free to keep what it compiles on import.
unexport PYTHONDONTWRITEBYTECODE
# As morpion_lib sets it, but also for a notebook that imports torch first.
export OMP_WAIT_POLICY ?= passive

.PHONY: figures seal test test-system bench lab

figures: $(FOR_SERIES)
	$(BIN)/morpion run --commit 00 01 02 03 04 05 06 07 08 09 10 11 12 13 14 15

seal: $(FOR_TESTS)
	$(BIN)/pytest tests/test_replays.py
	$(BIN)/python -c "from morpion_lib.experiments import seal; seal.seal_library()"

test: $(FOR_TESTS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(PYTEST) -m "not system"

test-system: $(FOR_TESTS)
	$(PYTEST) -m system

bench: $(FOR_TESTS)
	$(BIN)/python benchmarks/speed.py $(if $(RANDOM_PEER),--random-peer "$(RANDOM_PEER)") \
		$(if $(NRPA_PEER),--nrpa-peer "$(NRPA_PEER)")

# The shell is named, or JupyterLab may start a login shell, which takes `morpion` off the PATH.
lab: $(FOR_SERIES)
	. $(BIN)/activate && jupyter lab --LabApp.default_url=/lab/tree/notebooks \
		--ServerApp.terminado_settings="{'shell_command': ['$${SHELL:-sh}']}"

$(FOR_SERIES): EXTRAS =
$(FOR_TESTS): EXTRAS = [dev]
$(FOR_SERIES) $(FOR_TESTS): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
ifeq ($(TORCH),cpu)
	$(PIP) torch --index-url https://download.pytorch.org/whl/cpu
endif
	$(PIP) --editable ".$(EXTRAS)"
	touch $(FOR_SERIES) $@
