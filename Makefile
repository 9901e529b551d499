BIN := .venv/bin
SERVICES = python=$$(sh scripts/python.sh) && "$$python" -m scripts.local_services
WORKERS ?= 2

# Taken as typed and passed through the environment, so that spaces, quotes and $ in a path survive.
override LOGS := $(value LOGS)
export LOGS

# The tests start hundreds of processes, and each would compile the whole source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: bench fuzz help run test test-3.13 lint faults dev harnesses services services-down services-clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{printf "make %-15s %s\n", $$1, $$2}'

run: ## Report on the synthetic example, or on your transcripts with LOGS=path
	@sh scripts/venv.sh run
	@sh scripts/run.sh

test: lint harnesses ## Run every check and test, on real Kafka and Postgres where they can start
	$(BIN)/python -m scripts.local_services run $(BIN)/pytest -n $(WORKERS) --dist worksteal $(ARGS)

test-3.13: harnesses ## Run the tests, or those in ARGS, on Python 3.13, in .venv-3.13
	@VENV=.venv-3.13 PYTHON=$(or $(PYTHON),python3.13) PYENV_VERSION=3.13 sh scripts/venv.sh dev
	$(BIN)/python -m scripts.local_services run .venv-3.13/bin/pytest -n $(WORKERS) --dist worksteal $(ARGS)

lint: dev ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/pyright scripts
	$(BIN)/lint-imports
	@sh scripts/dsh.sh typecheck

faults: dev ## Run the long round of the fault suite
	$(BIN)/python -m scripts.local_services run $(BIN)/pytest tests/faults --long $(ARGS)

bench: dev .bench/installed ## Measure speed; ARGS=--help lists the parts
	PYTHONPATH=tests:benchmarks $(BIN)/python -m scripts.local_services run $(BIN)/python -m speed $(ARGS)

.bench/installed: pyproject.toml
	$(BIN)/python -m venv .bench
	.bench/bin/pip install -q --disable-pip-version-check -e '.[bench]'
	touch $@

fuzz: dev ## Fuzz each parser for SECONDS (600), or only those in TARGETS
	$(BIN)/python -c 'import atheris' 2>/dev/null || $(BIN)/python -m pip install atheris==3.0.0
	PYTHONPATH=tests $(BIN)/python -m fuzz.run $(or $(SECONDS),600) $(TARGETS)

dev: ## Set up .venv with the development tools
	@sh scripts/venv.sh dev

harnesses: dev ## Install the pinned Claude Code, Codex, DSH and agent frameworks into .harnesses, for tests
	@sh scripts/harnesses.sh
	@sh scripts/dsh.sh install
	@sh scripts/frameworks.sh

services: ## Start Kafka and Postgres on loopback, and write their addresses to .services/env
	@$(SERVICES) up

services-down: ## Stop them and keep their data
	@$(SERVICES) down

services-clean: ## Stop them and delete their data
	@$(SERVICES) destroy
