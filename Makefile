# Everything is installed into .venv, MPICH included. Needs Python 3.11 or later and a C compiler.
PYTHON ?= python3
BIN := .venv/bin
SOURCES := pyproject.toml setup.py $(wildcard cython_ext/*.pyx cython_ext/*.pxd)

.PHONY: coverage test lint install

coverage: .venv/built
	$(BIN)/hpcsimmap run coverage -n all -o results/coverage.h5
	$(BIN)/hpcsimmap summary results/coverage.h5 > results/coverage.txt
	$(BIN)/hpcsimmap report results/coverage.h5 -o results/coverage.html

test: .venv/built-dev
	$(BIN)/pytest -q -n auto

lint: .venv/built-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint cython_ext/*.pyx cython_ext/*.pxd
	.ci/typecheck

install: .venv/built

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/built: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[mpich]'
	touch $@

.venv/built-dev: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch .venv/built $@
