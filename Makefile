PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint requirements.txt
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --dist loadgroup --no-loadscope-reorder

# Without cached bytecode, each of the tests' many processes compiles the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run check test test-cuda test-lowest install parser programs lint

run: .venv/.site  ## Serve the demo
	$(BIN)/shroom serve --demo --port $(PORT)

check: lint  ## Lint, and run the tests that are quick and need no server, browser or model
	$(PYTEST) --numprocesses 2 -m 'not cuda and not model and not server and not slow' $(ARGS)

test: .venv/.everything  ## Run all tests but CUDA's. ARGS go to pytest
	@.ci/install-programs --no-password || true
	$(PYTEST) --numprocesses 3 $(ARGS)

test-cuda: .venv/.everything  ## Run the tests that need an NVIDIA GPU
	$(BIN)/pytest -m cuda $(ARGS)

test-lowest:  ## Run the tests with the lowest versions that pyproject.toml allows
	PYTHON=$(PYTHON) .ci/lowest $(ARGS)

programs:  ## Install PostgreSQL, Redis, Caddy, Chromium and git for the tests
	@.ci/install-programs

install: .venv/.everything  ## With the baselines and the tools for development

# spaCy's models aren't on PyPI. conda-forge has them, and spaCy's own command gets them from GitHub.
parser: .venv/.everything  ## Install the English parser that feqa and dae need
ifneq ($(shell command -v micromamba),)
	micromamba create --yes --quiet --prefix $(CURDIR)/.venv/parser --channel conda-forge --no-deps spacy-model-en_core_web_sm=3.8
	cp -R .venv/parser/en_core_web_sm* .venv/lib/python*/site-packages/
else
	$(BIN)/python -m spacy download en_core_web_sm
endif

lint: .venv/.everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/shroom makemigrations --check --dry-run

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.site: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing into .venv, which takes a minute the first time."
	$(PIP) --editable .
	@touch $@

.venv/.everything: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing into .venv, with torch, which takes a few minutes the first time."
	$(PIP) --editable '.[baselines,dev]'
	@touch $@ .venv/.site
