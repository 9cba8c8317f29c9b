PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: verify test lint proofs bench figures

verify: $(VENV)/.has-core
	$(BIN)/ivtheory verify --out counterexamples

test: $(VENV)/.has-test node_modules
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4

lint: $(VENV)/.has-test $(VENV)/.has-lint node_modules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

proofs: $(VENV)/.has-core
	$(BIN)/python -m proofs.check

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks.evaluators
	$(BIN)/python -m benchmarks.lessons

figures: $(VENV)/.has-core
	$(BIN)/ivtheory figures --out figures

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("ivtheory needs Python 3.11 or later: set PYTHON=..." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-core: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.has-%: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
