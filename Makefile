PYTHON ?= $(firstword $(foreach name,python3 python3.14 python3.13 python3.12 python3.11,\
	$(shell $(name) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) and print("$(name)")' 2>/dev/null)))
BIN := .venv/bin

.PHONY: run install test lint bench endure

run: install
	@$(BIN)/psyche $(ARGS)

install: .venv/installed

# The tests start Psyche hundreds of times. Where Python is told to write no bytecode, each start would compile it.
# Those with a real model run alone, since it takes every core.
test: .venv/installed-dev .venv/servers/llama.cpp .venv/servers/ollama
	@$(BIN)/python -m compileall -q psyche
	$(BIN)/pytest -m real_model
	$(BIN)/pytest -m "not real_model" --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.waiting $(ARGS)
	$(BIN)/python -m benchmarks.drawing
	$(BIN)/python -m benchmarks.stalls

endure: .venv/installed-dev
	$(BIN)/python -m benchmarks.soak
	$(BIN)/python -m benchmarks.kills
	$(BIN)/python -m benchmarks.storage_kills
	$(BIN)/python -m benchmarks.damage
	$(BIN)/python -m benchmarks.fuzz

.venv/installed: pyproject.toml
	$(if $(PYTHON),,$(error Psyche needs Python 3.11 to 3.14. Install one, or run: make PYTHON=/path/to/python))
	@$(PYTHON) -m scripts.install
	@touch $@

.venv/installed-dev: .venv/installed
	@echo "==> Installing the test tools (under a minute)"
	@$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@

# Real servers for the tests of `model.url`. Without micromamba, the tests look for them on PATH.
# Each has a folder of its own, since Ollama crashes beside another version of the library that they share.
.venv/servers/%: | .venv/installed
	@if command -v micromamba >/dev/null; then \
		echo "==> Installing $* for the tests (under a minute)"; \
		micromamba create --yes --quiet --prefix "$(CURDIR)/$@" --channel conda-forge '$*=*=cpu*' \
			|| echo "==> That failed, so its tests will be skipped"; \
	fi
