PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo test lint

install: $(INSTALLED)

# pip 24.1 and later reject the metadata of omegaconf 2.0, which fairseq needs.
$(INSTALLED): pyproject.toml setup.py constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install 'pip>=23,<24.1' wheel
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	PATH="$(CURDIR)/$(BIN):$$PATH" recipes/demo.sh --out run/demo

# By default the files with fewest tests go last. Here they are the longest, and would leave cores idle at the end.
test: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 --dist loadfile --no-loadscope-reorder

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/shellcheck --external-sources --source-path=SCRIPTDIR .ci/run preprocess/*.sh recipes/*.sh packaged_models/*.sh benchmarks/*.sh
