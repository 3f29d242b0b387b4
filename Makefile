PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile
# pip's arguments for PyTorch. To avoid a CUDA build of several GB on Linux, add
# --extra-index-url https://download.pytorch.org/whl/cpu
TORCH ?= torch==2.13.0
NATIVE := setup.py $(shell find csrc jetools -name '*.[ch]' -o -name '*.pyx' -o -name '*.pxd')
PYTHON_SOURCE := jetools setup.py $(wildcard benchmarks experiments bin/*.py .ci/*.py)

.PHONY: build demo docs check-install check-arm test test-full test-sanitizers fuzz lint clean
.DELETE_ON_ERROR:

# Where Python may not cache bytecode, every command would spend half a second compiling NumPy.
unexport PYTHONDONTWRITEBYTECODE
build: $(VENV)/built
	@$(BIN)/python -m compileall -q jetools
	@$(BIN)/python -c 'import click, numpy.random, tqdm, jetools.runtime.io.inputs'

$(VENV)/installed:
	@$(PYTHON) .ci/check_toolchain.py
	$(PYTHON) -m venv $(VENV)
	$(PIP) --upgrade 'setuptools>=77' 'Cython>=3.1'
	$(PIP) --no-build-isolation --editable .
	touch $@ $(VENV)/built

$(VENV)/built: $(NATIVE) | $(VENV)/installed
	@test -z "$$(find $^ -newer $@)" || $(BIN)/python setup.py --quiet build_ext --inplace
	@touch $@

# Installs an extra's packages without compiling the project again.
$(VENV)/extra-%: pyproject.toml | $(VENV)/installed
	$(BIN)/python .ci/requirements.py $* > $@.txt
	$(PIP) --requirement $@.txt $(if $(filter neural,$*),$(TORCH))
	touch $@

demo: build
	@PATH="$(abspath $(BIN)):$$PATH" bin/demo.sh

test: build $(VENV)/extra-test
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

test-full: build $(VENV)/extra-test $(VENV)/extra-neural $(VENV)/extra-browser check-arm
	$(BIN)/python -m pytest -q -m 'full or not full'

# The tests that call the C and Cython code in their own process, bar those on large data.
NATIVE_TESTS := tests/corpus tests/formats tests/fixtures tests/fuzz tests/runtime/test_simd.py \
	$(addprefix tests/cooccur/test_,counting.py merging.py stream.py shuffling.py) \
	$(addprefix tests/ste/,core inference training/test_trainer.py training/distributed/test_exchange.py) \
	$(addprefix tests/wemap/training/test_,kernel.py trainer.py unobserved.py) tests/wemap/tiling \
	tests/wemap/training/als tests/cooccur/test_compact.py tests/senses/test_kernels.py \
	tests/report/test_layout.py tests/topic_trends/test_trends.py tests/topic_analysis/test_quotes.py \
	tests/evaluation/tasks/test_analogy.py tests/vectors/subwords tests/vectors/test_nearest.py \
	tests/text_search \
	--deselect tests/ste/training/test_trainer.py::test_algorithm_1_finds_every_topic_by_em_alone
SANITIZED := PYTHON=$(BIN)/python .ci/sanitized

# --capture=sys, or a sanitizer's report would be lost with the process that it ends.
test-sanitizers: build $(VENV)/extra-test
	$(SANITIZED) -m pytest -q -n auto --maxprocesses 4 --capture=sys $(NATIVE_TESTS)

# SECONDS of CPU time for each target; TARGET names some (default: all); JOBS of them run at a time.
SECONDS ?= 600
fuzz: build $(VENV)/extra-test $(VENV)/extra-fuzz
	$(BIN)/python -m tests.fuzz.targets build/fuzz/seeds
	$(BIN)/python -m tests.fuzz --seconds $(SECONDS) $(JOBS:%=--jobs %) $(TARGET)
	$(SANITIZED) -m tests.fuzz.replay $(TARGET)

check-arm: build
	PYTHON=$(abspath $(BIN))/python .ci/check-arm

check-install:
	PYTHON=$(PYTHON) .ci/check-install

# The site has the repository's layout, so that the same links work in both.
docs: build $(VENV)/extra-docs
	$(BIN)/python .ci/command_reference.py > docs/commands.md
	rm -rf build/manual && mkdir -p build/manual
	tar -c *.md CITATION.cff docs experiments/README.md | tar -x -C build/manual
	$(BIN)/python -m zensical build --strict

lint: build $(VENV)/extra-test $(VENV)/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict $(PYTHON_SOURCE)
	$(BIN)/lint-imports --no-cache

# docs/contributing.md and experiments/README.md explain these. Try BENCH=--help.
.PHONY: bench studies figures reproduce
BENCH_CORPUS = $(or $(CORPUS),$(DATA_DIR:%=%/corpora/wiki/part-00.txt.xz),$(error set CORPUS or DATA_DIR))

bench: build $(VENV)/extra-bench
	$(BIN)/python -m benchmarks $(BENCH_CORPUS) $(BENCH)

studies: build $(VENV)/extra-bench
	$(BIN)/python -m experiments $(or $(DATA_DIR),$(error set DATA_DIR)) results/studies $(STUDIES)

# The tables of docs/performance.md and docs/results.md. A stopped run goes on.
figures:
	$(MAKE) bench BENCH='--resume $(BENCH)'
	$(MAKE) studies

PROBE ?= $(if $(filter-out full,$(SIZE)),linear,neural)
reproduce: build $(VENV)/extra-bench $(if $(filter neural,$(PROBE)),$(VENV)/extra-neural)
	$(MAKE) -f experiments/Makefile PYTHON=$(BIN)/python PROBE=$(PROBE) $(TARGET)

clean:
	rm -rf $(VENV) build demo *.egg-info
	find jetools -name '*.so' -delete
