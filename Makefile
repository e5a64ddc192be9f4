# Targets set up .venv on first use. ARGS goes to Snakemake: make report ARGS="--config preset=paper"
PYTHON ?= python3
DIST ?= dist
BIN := .venv/bin
READY := .venv/.ready

.PHONY: report test lint site bench setup core lock

report: $(READY)
	$(BIN)/snakemake --cores 8 $(ARGS)

test: $(READY)
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint --config datasets=vehicle outdir=.snakemake/lint

site: $(READY)
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/site

bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

setup: $(READY)

core:
	$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir $(DIST) ./core

$(READY): envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "skewbench needs Python 3.11 or later: make PYTHON=/path/to/python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing the pinned packages into .venv. This takes a few minutes, once."
	$(BIN)/pip install --quiet --requirement envs/requirements.txt --editable .
	touch $@

lock:
	$(BIN)/python envs/lock.py
