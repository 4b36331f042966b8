# Everything is installed into $(VENV).
PYTHON ?= python3
VENV ?= .venv
TESTS ?= test
BIN := $(VENV)/bin

.PHONY: demo test lint benchmark

demo: $(VENV)/.viz
	$(BIN)/devkit demo

test: $(VENV)/.$(TESTS)
	$(BIN)/python -m pytest

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.benchmark
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

# One stamp for each extra. Without libGL, OpenCV's headless build is laid over the usual one.
$(addprefix $(VENV)/.,viz test test-numpy1 dev benchmark): $(VENV)/.%: setup.cfg pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	$(BIN)/python -c 'import cv2' 2>/dev/null || $(BIN)/python -m pip install --quiet \
		--force-reinstall --no-deps \
		"$$($(BIN)/python -m pip freeze | sed -n 's/^opencv-python==/opencv-python-headless==/p')"
	touch $@
