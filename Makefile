PYTHON ?= python3
BIN := .venv/bin

# Without cached bytecode, each reader and writer would compile Doxa as it starts.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint bench

run: .venv/has-doxa
	$(BIN)/doxa serve --demo

# By default the files with few tests go last, and those are the slow ones.
test: .venv/has-test lint
	$(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-test .venv/has-bench
	$(BIN)/python -m benchmarks.suite

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-doxa: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable ".[$*]"
	touch $@
