ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif

.PHONY: demo test lint docs wheel-test

demo: .venv/.installed
	$(BIN)/mitags induce

# Each test process has a core, so more threads would only spin. Many tests start Python again,
# which is quicker with the bytecode at hand.
test: .venv/.installed-dev
	$(BIN)/python -m compileall -q mitags baselines
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The site is in build/site. `python -m` lets mkdocs-click import scripts/site_hooks.py.
docs: .venv/.installed-dev
	$(BIN)/python -m mkdocs build

wheel-test: .venv/.installed
	sh scripts/try_wheel.sh $(abspath $(BIN))/python

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@ .venv/.installed
