PYTHON ?= python3
BIN := venv/bin
# More arguments, as in: make e2e ARGS="--unguarded -k claim"
ARGS ?=

.PHONY: install demo lint test tools e2e node soak bench charts

install: venv/requirements.installed

demo: venv/requirements-demo.installed
	@$(BIN)/python -m tools.demo

lint: venv/requirements-dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(BIN)/pytest tests/unit tests/engine -n 2 $(ARGS)

tools: venv/requirements-dev.installed
	$(BIN)/python -m tools.toolbox

e2e: tools
	$(BIN)/pytest tests/e2e -n 2 --dist loadgroup $(ARGS)

node: venv/requirements-dev.installed
	$(BIN)/python -m tests.node $(ARGS)

soak: tools
	$(BIN)/python -m tests.soak $(ARGS)

bench: tools
	$(BIN)/python -m tests.bench $(ARGS)

charts: tools
	$(BIN)/python -m tests.charts $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 10) or sys.exit("k8s-guard needs Python 3.10 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv venv

venv/%.installed: %.txt requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@
