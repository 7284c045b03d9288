PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock
EXTRAS := '.[apprise,aws,google,parquet,postgres,xlsx]'

.PHONY: demo test lint engines bench drill chaos lock

demo: .venv/has-product
	$(BIN)/retrieval-monitor demo

test: .venv/has-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup $(ARGS)

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The large packages that a few tests need, and skip without.
engines: .venv/has-engines

bench: .venv/has-test .venv/has-bench
	$(BIN)/python -m benchmarks.speed $(ARGS)

drill: .venv/has-test
	$(BIN)/python -m benchmarks.drill $(ARGS)

chaos: .venv/has-test
	$(BIN)/python -m benchmarks.chaos $(ARGS)

lock:
	uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --all-extras \
		--group test --group lint --group engines --group dense --group bench \
		--no-header --no-annotate --output-file requirements.lock

.venv/has-product: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(INSTALL) pip
	$(INSTALL) --editable .
	touch $@

.venv/has-%: .venv/has-product
	$(INSTALL) --editable $(EXTRAS) --group $*
	touch $@
