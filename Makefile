PYTHON ?= python3
# For a CPU-only torch, set this to the index that pytorch.org gives for your platform.
TORCH_INDEX ?=
RUN ?= runs/quick-$(STARTED)

STARTED := $(shell $(PYTHON) -c "import time; print(time.strftime('%Y%m%d-%H%M%S'))")
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
READY := .venv/ready

.PHONY: run setup test lint

run: $(READY)
	$(BIN)/python train.py quick --out "$(RUN)"
	$(BIN)/python evaluate.py "$(RUN)"

setup: $(READY)

test: $(READY)
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal

lint: $(READY)
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Python 3.11 or newer is needed. Name one: make PYTHON=python3.12')"
	$(PYTHON) -m venv .venv
	$(PIP) torch $(if $(TORCH_INDEX),--index-url $(TORCH_INDEX))
	$(PIP) --editable ".[dev]"
	@$(BIN)/python -c "open('$(READY)', 'w')"
