PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BIN := .venv/bin

.PHONY: run test test-slow lint

run: .venv/.run
	$(BIN)/python app.py

test: .venv/.develop
	$(BIN)/python -m pytest -n auto --maxprocesses 4 -m "not slow"

test-slow: .venv/.develop
	$(BIN)/python -m pytest -m slow

lint: .venv/.develop
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Use an installed interpreter of the right version. Failing that, uv downloads one; failing uv, pip installs uv.
.venv/.python-$(PYTHON_VERSION):
	@$(BIN)/python -m pip --version 2>/dev/null | grep -qF '(python $(PYTHON_VERSION))' \
	|| $(PYTHON) -m venv --clear .venv 2>/dev/null \
	|| { uv=$$(command -v uv) || { uv=build/uv/bin/uv; python3 -m pip install --quiet --upgrade --target build/uv uv; } \
		&& UV_SYSTEM_CERTS=1 "$$uv" venv --quiet --clear --seed --python $(PYTHON_VERSION) .venv; } 2>/dev/null \
	|| { echo "Install Python $(PYTHON_VERSION) with its venv module, or uv (https://docs.astral.sh/uv/), and run make again." >&2; exit 1; }
	@touch $@

.venv/.run: .venv/.python-$(PYTHON_VERSION) requirements.txt pyproject.toml
	$(BIN)/python -m pip install -r requirements.txt -e .
	touch $@

.venv/.develop: .venv/.run requirements-dev.txt
	$(BIN)/python -m pip install -r requirements-dev.txt
	touch $@
