PYTHON ?= python3
OTHER_PYTHON ?= python3.14
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock
EXTRAS := '.[apprise,aws,google,parquet,postgres,xlsx]'

UV_INSTALL := $(BIN)/uv pip install --quiet --only-binary :all: --no-binary retrieval-monitor
# The tests that lean most on libraries and on Python itself, and are quick.
COMPATIBILITY_TESTS := $(addprefix tests/, config exporter files net scoring cli/test_app.py \
	cli/test_check.py cli/test_score.py daemon/test_scheduling.py store/test_database.py)
OFFLINE_TEST = RETRIEVAL_MONITOR_TEST_OFFLINE=1 .venv/$@/bin/pytest --quiet -p no:cacheprovider \
	$(or $(ARGS),$(COMPATIBILITY_TESTS))

.PHONY: demo test test-lowest test-python lint engines bench drill chaos lock

demo: .venv/has-product
	$(BIN)/retrieval-monitor demo

# Many tests wait for a server, so four workers suit even two cores.
test: .venv/has-test
	$(BIN)/pytest --numprocesses 4 --dist loadgroup $(ARGS)

# Our own dependencies at their lower bounds, and the rest as locked where they still fit.
test-lowest: .venv/has-uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/$@
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --no-deps --resolution lowest-direct \
		>.venv/$@/bounds.txt
	cp requirements.lock .venv/$@/versions.txt
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --group test \
		--constraint .venv/$@/bounds.txt --output-file .venv/$@/versions.txt
	$(UV_INSTALL) --python .venv/$@ --editable . --requirement .venv/$@/versions.txt
	$(OFFLINE_TEST)

test-python: .venv/has-uv
	$(BIN)/uv venv --quiet --clear --no-python-downloads --python $(OTHER_PYTHON) .venv/$@
	$(UV_INSTALL) --python .venv/$@ --editable $(EXTRAS) --group test --constraint requirements.lock
	$(OFFLINE_TEST)

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The large packages that a few tests need, and skip without.
engines: .venv/has-engines

bench: .venv/has-test
	$(BIN)/python -m benchmarks.speed $(ARGS)

drill: .venv/has-test
	$(BIN)/python -m benchmarks.drill $(ARGS)

chaos: .venv/has-test
	$(BIN)/python -m benchmarks.chaos $(ARGS)

lock: .venv/has-uv
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --all-extras \
		--group test --group lint --group engines --group dense --group uv \
		--no-header --no-annotate --output-file requirements.lock

.venv/has-product: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(INSTALL) pip
	$(INSTALL) --editable .
	touch $@

.venv/has-uv: .venv/has-product
	$(INSTALL) --group uv
	touch $@

.venv/has-%: .venv/has-product
	$(INSTALL) --editable $(EXTRAS) --group $*
	touch $@
