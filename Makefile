PYTHON ?= python3
# For a CPU-only torch, set this to the index that pytorch.org gives for your platform.
TORCH_INDEX ?=
# For another Python, give it an environment of its own: make test PYTHON=python3.14 VENV=.venv-3.14
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
LOWEST_VENV ?= .venv-lowest
LIBRARIES_VENV ?= .venv-libraries
PACKAGES ?= --editable ".[dev]"
RUN ?= runs/quickstart-$(STARTED)

STARTED := $(shell $(PYTHON) -c "import time; print(time.strftime('%Y%m%d-%H%M%S'))")
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := $(BIN)/python -m pip install --quiet --constraint $(CONSTRAINTS)
PYTEST := $(BIN)/python -m pytest --numprocesses 2 --dist worksteal
READY := $(VENV)/ready
LIBRARIES_BIN := $(LIBRARIES_VENV)/$(notdir $(BIN))
LIBRARIES_PINS := $(LIBRARIES_VENV)/constraints.txt
LIBRARIES_TEST := tests/test_examples.py::test_an_example_for_another_library_runs

# The tests start hundreds of processes, which should not each compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run setup test test-slow test-libraries test-lowest lint docs check-package

run: $(READY)
	$(BIN)/python train.py quickstart --out "$(RUN)"
	$(BIN)/python evaluate.py "$(RUN)"

setup: $(READY)
	$(BIN)/tablanette-compile

# The two workers have the cores, so torch's idle threads must sleep and not spin.
test test-slow test-libraries: export OMP_WAIT_POLICY = PASSIVE
test: $(READY)
	$(PYTEST) -m "not slow"

test-slow: $(READY)
	$(PYTEST) -m slow --deselect $(LIBRARIES_TEST)

# In an environment of its own, so that Tianshou does not hold the other tests to an older pandas
test-libraries: $(LIBRARIES_PINS)
	$(MAKE) $(LIBRARIES_VENV)/ready VENV=$(LIBRARIES_VENV) CONSTRAINTS=$(LIBRARIES_PINS) \
		PACKAGES='--editable ".[libraries]" hypothesis pytest'
	$(LIBRARIES_BIN)/python -m pytest $(LIBRARIES_TEST)

$(LIBRARIES_PINS): constraints.txt
	$(PYTHON) -c "import os; os.makedirs('$(@D)', exist_ok=True)"
	$(PYTHON) -c "for line in open('$<'): print(line.split('# with Tianshou:')[-1].strip())" > $@

# With a compile cache of its own, or two versions of Numba would keep replacing each other's
test-lowest:
	$(MAKE) test test-slow VENV=$(LOWEST_VENV) CONSTRAINTS=constraints-lowest.txt \
		NUMBA_CACHE_DIR="$(abspath $(LOWEST_VENV))/numba"

check-package: $(READY)
	$(BIN)/python .ci/check_package.py $(if $(TORCH_INDEX),--torch-index $(TORCH_INDEX))

lint: $(READY)
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python -m mkdocs build

$(READY): pyproject.toml $(CONSTRAINTS)
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Python 3.11 or newer is needed. Name one: make PYTHON=python3.12')"
	$(PYTHON) -m venv $(VENV)
	$(PIP) torch $(if $(TORCH_INDEX),--index-url $(TORCH_INDEX))
	$(PIP) $(PACKAGES)
	@$(BIN)/python -c "open('$(READY)', 'w')"
