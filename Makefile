PYTHON ?= $(firstword $(foreach name,python3 python3.14 python3.13 python3.12 python3.11,\
	$(shell $(name) -c 'import sys; sys.version_info >= (3, 11) and print("$(name)")' 2>/dev/null)))
BIN := .venv/bin

.PHONY: run install test lint bench

run: install
	@$(BIN)/psyche $(ARGS)

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.responsiveness $(ARGS)

.venv/installed: pyproject.toml
	$(if $(PYTHON),,$(error Psyche needs Python 3.11 or newer. Install it, or run: make PYTHON=/path/to/python))
	@$(PYTHON) -m scripts.install
	@touch $@

.venv/installed-dev: .venv/installed
	@echo "==> Installing the test tools (under a minute)"
	@$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@
