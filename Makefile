PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Tests run side by side, so each keeps to one thread. The many processes that they start share compiled modules.
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -n 2 --dist worksteal

.PHONY: app test quick floors lint

app: $(VENV)/.installed
	$(BIN)/surrogate app $(ARGS)

test: $(VENV)/.installed-dev
	$(PYTEST) -rs $(ARGS)

quick: $(VENV)/.installed-dev
	$(PYTEST) -q -m "not slow" $(ARGS)

floors: $(VENV)/.installed-dev
	$(PYTEST) benchmarks/floors.py $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "Python 3.11 to 3.14 is needed. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check -r requirements.txt -e .
	@touch $@

$(VENV)/.installed-dev: requirements-dev.txt $(VENV)/.installed
	$(BIN)/python -m pip install --disable-pip-version-check -r requirements-dev.txt
	@touch $@
