BIN := .venv/bin
INSTALLED := .venv/.installed
PYTHON ?= python3

.PHONY: demo test test-slow benchmark estimates gpu-check

demo: $(INSTALLED)
	$(BIN)/cfrl fit --config configs/cartpole_sd/ctrl.yaml

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: $(INSTALLED)
	$(BIN)/pytest -m slow --numprocesses 2 --dist loadfile

benchmark: $(INSTALLED) .venv-d3rlpy/.installed
	$(BIN)/python -m tests.benchmarks --peer .venv-d3rlpy/bin/python

# Only the package's tables are read, so it needs none of its dependencies.
estimates: $(INSTALLED)
	$(BIN)/pip install --quiet --no-deps icu-sepsis==2.0.1
	$(BIN)/python -m tests.benchmarks.estimates results/estimates

gpu-check: $(INSTALLED)
	$(BIN)/python -m tests.benchmarks.gpu

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# d3rlpy pins an older Gymnasium, so it gets an environment of its own.
.venv-d3rlpy/.installed: constraints.txt
	$(PYTHON) -m venv .venv-d3rlpy
	.venv-d3rlpy/bin/pip install --quiet --constraint constraints.txt d3rlpy==2.8.1
	touch $@
