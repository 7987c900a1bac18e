PYTHON ?= python3.14
BIN := .venv/bin

.PHONY: run test lint

run: .venv/.app
	$(BIN)/les app

# glibc would hand each tensor's memory back to the system, and fault it in again page by page.
test: export GLIBC_TUNABLES := glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=0x10000000:glibc.malloc.trim_threshold=0x10000000
test: .venv/.dev
	$(BIN)/python -m compileall -q les_core les_ui  # for the many processes that the tests start
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal $(PYTEST_FLAGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers auto
	$(BIN)/lint-imports

.venv/.app: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e .
	touch $@

.venv/.dev: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e ".[dev]"
	touch $@ .venv/.app

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info[:2] != (3, 14))' || { \
		echo "LES Lab needs Python 3.14. Install it, or name it: make run PYTHON=/path/to/python3.14" >&2; \
		exit 1; }
	$(PYTHON) -m venv .venv
