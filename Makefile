PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: demo install test lint pins

demo: install
	$(BIN)/tiebreak serve --demo --port $(PORT)

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 $(TESTS)

lint: export TIEBREAK_HOME = $(CURDIR)/.venv/lint-home
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/tiebreak check
	$(BIN)/tiebreak makemigrations --check --dry-run

# Needs uv. Run it after changing the dependencies in pyproject.toml. torch adds the CUDA libraries that its build needs.
COMPILE := uv pip compile --quiet --universal --python-version 3.15 --no-header --no-annotate pyproject.toml
pins:
	$(COMPILE) --output-file requirements.txt
	$(COMPILE) --extra dev --extra parquet --extra fasttext --extra s3 --constraint requirements.txt --output-file requirements-dev.txt
	$(COMPILE) --extra deep --constraint requirements-dev.txt | grep -Ev '^(nvidia-|cuda-|triton)' | grep -Fvxf requirements.txt > requirements-deep.txt

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Tiebreak needs Python 3.15+: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt requirements-deep.txt
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt --requirement requirements-deep.txt
	touch $@
