PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint requirements.txt

.PHONY: run test install lint

run: .venv/.site  ## Serve the demo
	$(BIN)/shroom serve --demo --port $(PORT)

test: .venv/.everything
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder -m 'not cuda and not alone'
	$(BIN)/pytest -m alone

install: .venv/.everything  ## With the baselines and the tools for development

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
