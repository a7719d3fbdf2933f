PYTHON ?= python3
LOWEST_PYTHON ?= 3.11
# The newest for which every dependency has a wheel.
NEWEST_PYTHON ?= 3.14
VENV ?= .venv
BIN = $(VENV)/bin
PIP = $(BIN)/python -m pip install --quiet
EXTRAS = bayes,cells,distributed
# Two workers, each on one thread of linear algebra, so that they do not fight for cores.
PYTEST_OPTIONS ?= -n 2 --dist loadfile
PYTEST = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(1)/bin/python -m pytest -q $(PYTEST_OPTIONS)

.PHONY: demo test lint docs bench test-lowest test-newest test-installed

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
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict --quiet

bench: $(VENV)/dev .venv-arena/ready
	$(PIP) --group peers
	$(BIN)/python -m benchmarks

test-installed: $(VENV)/dev
	PYTHON=$(BIN)/python bash .ci/installed

# Every `>=` of pyproject.toml becomes `==`.
test-lowest: .venv-uv/ready
	mkdir -p build
	sed -nE '/^dependencies/,/^\[dependency-groups/p' pyproject.toml | grep -oE '"[^"]+>=[^"]+"' \
		| sed -E 's/"//g; s/\[.*\]//; s/>=/==/' > build/lowest.txt
	$(call FRESH,.venv-lowest,$(LOWEST_PYTHON),--constraint build/lowest.txt)

test-newest: .venv-uv/ready
	$(call FRESH,.venv-newest,$(NEWEST_PYTHON),--upgrade)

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

.venv-uv/ready:
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/python -m pip install --quiet uv
	touch $@

# Made anew for each run. uv finds or fetches the Python: $(call FRESH,folder,Python,options).
define FRESH
.venv-uv/bin/uv venv --quiet --clear --python $(2) $(1)
.venv-uv/bin/uv pip install --quiet --python $(1) $(3) --group test --editable ".[$(EXTRAS)]"
NUMBA_CACHE_DIR=$(CURDIR)/$(1)/kernels $(call PYTEST,$(1))
endef
