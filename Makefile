PYTHON ?= $(firstword $(foreach name,python3 python3.14 python3.13 python3.12 python3.11,\
	$(shell $(name) -c 'import sys; sys.version_info >= (3, 11) and print("$(name)")' 2>/dev/null)))
BIN := .venv/bin

.PHONY: run install test lint bench endure

run: install
	@$(BIN)/psyche $(ARGS)

install: .venv/installed

test: .venv/installed-dev .venv/llama
	$(BIN)/pytest $(ARGS)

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
	$(if $(PYTHON),,$(error Psyche needs Python 3.11 or newer. Install it, or run: make PYTHON=/path/to/python))
	@$(PYTHON) -m scripts.install
	@touch $@

.venv/installed-dev: .venv/installed
	@echo "==> Installing the test tools (under a minute)"
	@$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@

# A real server for the tests of `model.url`. Without micromamba, they look for llama-server on PATH.
.venv/llama: | .venv/installed
	@if command -v micromamba >/dev/null; then \
		echo "==> Installing llama-server for the tests (about a minute)"; \
		micromamba create --yes --quiet --prefix "$(CURDIR)/$@" --channel conda-forge 'llama.cpp=*=cpu*' \
			|| echo "==> That failed, so its tests will be skipped"; \
	fi
