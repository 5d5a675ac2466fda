PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint lint-pages wheel-check

demo: .venv/installed
	$(BIN)/veilmeter demo

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The only target that needs Node.js.
lint-pages: node_modules/installed
	npm run --silent lint

wheel-check: .venv/installed-dev
	$(BIN)/python .ci/check_wheel.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -e '.[dev]'
	touch $@ .venv/installed

node_modules/installed: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@
