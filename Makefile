PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NEW_ENOUGH := import sys; sys.version_info >= (3, 11) or sys.exit("recsys-scratch needs Python 3.11 \
	or later, and this is %d.%d. Name another, as in: make demo PYTHON=python3.11" % sys.version_info[:2])

.PHONY: demo test lab book chapters lint

demo: $(VENV)/course
	@mkdir -p build
	$(BIN)/recsys-scratch check deepfm
	$(BIN)/recsys-scratch train deepfm --out build/demo.npz
	$(BIN)/recsys-scratch recommend build/demo.npz --user 7

test: $(VENV)/course
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -q -n auto $(ARGS)

lab: $(VENV)/course
	$(BIN)/jupyter lab chapters

book: $(VENV)/site
	$(BIN)/python -m scripts.build_site

chapters: $(VENV)/dev
	$(BIN)/python scripts/build_chapters.py $(ARGS)

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# An environment that an older Python made, or left half made, is made again.
$(VENV)/course: pyproject.toml requirements.txt
	@$(BIN)/python -c 'import pip; $(NEW_ENOUGH)' 2> /dev/null || { \
		$(PYTHON) -c '$(NEW_ENOUGH)' && \
		$(PYTHON) -m venv $(if $(wildcard $(VENV)/pyvenv.cfg),--clear) $(VENV); }
	$(BIN)/python -m pip install --quiet -r requirements.txt
	@touch $@

$(VENV)/site: $(VENV)/course
	$(BIN)/python -m pip install --quiet -e ".[site]"
	@touch $@

$(VENV)/dev: $(VENV)/course
	$(BIN)/python -m pip install --quiet -e ".[dev]"
	@touch $@
