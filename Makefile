PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PIP = $(BIN)/python -m pip install --quiet
EXTRAS = bayes,cells,distributed
# Two workers, each on one thread of linear algebra, so that they do not fight for cores.
PYTEST = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(1)/bin/python -m pytest -q -n 2 --dist loadfile

.PHONY: demo test lint docs bench test-lowest test-installed

demo: $(VENV)/base
	mkdir -p build
	$(BIN)/plackett fit examples/simulated-regatta.csv --report build/demo.html
	@echo "These races are simulated. The report is build/demo.html"

test: $(VENV)/dev
	$(call PYTEST,$(VENV))

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/dev
	$(BIN)/mkdocs build --strict --quiet

bench: $(VENV)/dev .venv-arena/ready
	$(PIP) --group peers
	$(BIN)/python -m benchmarks

test-installed: $(VENV)/dev
	PYTHON=$(BIN)/python bash .ci/installed

test-lowest: .venv-lowest/ready
	$(call PYTEST,.venv-lowest)

$(VENV)/base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) "pip>=25.1"
	$(PIP) --editable .
	touch $@

$(VENV)/dev: $(VENV)/base
	$(PIP) --group dev --editable ".[$(EXTRAS)]"
	touch $@

# arena-rank pins its own NumPy and JAX.
.venv-arena/ready:
	$(PYTHON) -m venv .venv-arena
	.venv-arena/bin/python -m pip install --quiet arena-rank pyarrow
	touch $@

# Every `>=` of pyproject.toml becomes `==`.
.venv-lowest/ready: pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	sed -nE '/^dependencies/,/^\[dependency-groups/p' pyproject.toml | grep -oE '"[^"]+>=[^"]+"' \
		| sed -E 's/"//g; s/\[.*\]//; s/,<.*//; s/>=/==/' > .venv-lowest/pins.txt
	.venv-lowest/bin/python -m pip install --quiet "pip>=25.1"
	.venv-lowest/bin/python -m pip install --quiet --constraint .venv-lowest/pins.txt \
		--group dev --editable ".[$(EXTRAS)]"
	touch $@
