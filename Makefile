PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
FLOORS ?= $(VENV)/floors

EXAMPLES ?= 2000

.PHONY: verify headline test floors lint proofs bench figures

verify: $(VENV)/.has-fast
	$(BIN)/ivtheory verify --out counterexamples

headline: $(VENV)/.has-headline
	$(BIN)/pytest property_tests/test_headline.py --examples $(EXAMPLES)

# Tests start many processes, which share bytecode. With `worksteal`, neighbouring tests stay on
# one worker, so that a module's fixtures are seldom built twice.
test: $(VENV)/.has-test node_modules
	PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 \
		$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

# A quick part of the tests that reaches every dependency, on the oldest versions allowed. They
# run without the extra `fast`, which all other targets install.
FLOOR_TESTS = released support/test_files.py algebra linalg/test_maps.py data/test_download.py \
	formats/test_onnx_lowering.py formats/test_saving.py formats/test_state_dicts.py \
	networks/test_network.py bounds/test_exact.py search/test_check.py \
	cli/test_analyze.py cli/test_certify.py cli/test_separation.py cli/test_synthesize.py \
	cli/test_verify.py proving/test_outcomes.py restriction/test_conformance.py

floors: $(FLOORS)/.has-floors
	IVTHEORY_REFERENCE= OPENBLAS_NUM_THREADS=1 $(FLOORS)/bin/pytest -q -W ignore \
		-k "not reproduction" $(addprefix property_tests/,$(FLOOR_TESTS))

lint: $(VENV)/.has-test $(VENV)/.has-lint node_modules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

proofs: $(VENV)/.has-fast
	$(BIN)/python -m proofs.check

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks.evaluators
	$(BIN)/python -m benchmarks.compiled
	$(BIN)/python -m benchmarks.formulas
	$(BIN)/python -m benchmarks.language
	$(BIN)/python -m benchmarks.proving
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.search
	$(BIN)/python -m benchmarks.bounds
	$(BIN)/python -m benchmarks.lessons
	$(BIN)/python -m benchmarks.large_models

figures: $(VENV)/.has-fast
	$(BIN)/ivtheory figures --out figures

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("ivtheory needs Python 3.11 or later: set PYTHON=..." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

$(FLOORS)/.has-floors: setup.cfg
	$(PYTHON) -m venv $(FLOORS)
	$(FLOORS)/bin/pip install --quiet --editable . pytest onnxruntime ml_dtypes \
		$$(sed -n '/^install_requires/,/^$$/s/>=/==/p' setup.cfg)
	touch $@

$(VENV)/.has-%: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
