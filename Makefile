PYTHON ?= python3
# For a CPU-only torch, set this to the index that pytorch.org gives for your platform.
TORCH_INDEX ?=
# For another Python, give it an environment of its own: make test PYTHON=python3.14 VENV=.venv-3.14
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
LOWEST_VENV ?= .venv-lowest
RUN ?= runs/quickstart-$(STARTED)

STARTED := $(shell $(PYTHON) -c "import time; print(time.strftime('%Y%m%d-%H%M%S'))")
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := $(BIN)/python -m pip install --quiet --constraint $(CONSTRAINTS)
PYTEST := $(BIN)/python -m pytest --numprocesses 2 --dist worksteal
READY := $(VENV)/ready

# The tests start hundreds of processes, which should not each compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run setup test test-slow test-lowest lint docs check-package

run: $(READY)
	$(BIN)/python train.py quickstart --out "$(RUN)"
	$(BIN)/python evaluate.py "$(RUN)"

setup: $(READY)
	$(BIN)/tablanette-compile

# The two workers have the cores, so torch's idle threads must sleep and not spin.
test test-slow: export OMP_WAIT_POLICY = PASSIVE
test: $(READY)
	$(PYTEST) -m "not slow"

test-slow: $(READY)
	$(PYTEST) -m slow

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
	$(PIP) --editable ".[dev]"
	@$(BIN)/python -c "open('$(READY)', 'w')"
