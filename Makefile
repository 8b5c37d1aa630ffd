PYTHON ?= python3
BIN = .venv/bin

.PHONY: run test test-lowest test-in-lowest test-wheel lint

run: .venv/.run
	$(BIN)/python -m streamlit run app.py

test: .venv/.dev
	$(BIN)/python -m pytest -n 2 --dist loadfile

# The lowest version of each library that requirements.txt allows must pass the engine's tests. While those are the very
# versions that `make test` has, there is nothing more to run.
test-lowest: .venv/.dev
	sed 's/>=/==/' requirements.txt > .venv/lowest.txt
	$(BIN)/pip install -q --isolated --dry-run --no-index --disable-pip-version-check -r .venv/lowest.txt 2>/dev/null || $(MAKE) test-in-lowest

test-in-lowest:
	rm -rf .venv/lowest
	$(BIN)/python -m venv .venv/lowest
	.venv/lowest/bin/pip install -q --disable-pip-version-check --no-compile -r .venv/lowest.txt -e . hypothesis pytest pytest-xdist
	.venv/lowest/bin/python -m pytest -n 2 --dist loadfile $(addprefix --ignore=tests/,app browser teaching test_docs.py)

# The built wheel, alone in a new environment, must train and predict with each method.
test-wheel: .venv/.dev
	rm -rf .venv/wheel
	$(BIN)/python -m venv .venv/wheel
	$(BIN)/python -m hatchling build -t wheel -d .venv/wheel
	.venv/wheel/bin/pip install -q --disable-pip-version-check --no-compile .venv/wheel/*.whl pytest
	.venv/wheel/bin/pytest -o pythonpath= tests/engine/test_commands.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Weakcore needs Python 3.15 or later. Try: make PYTHON=python3.15" if sys.version_info < (3, 15) else 0)'
	$(PYTHON) -m venv .venv

.venv/.run: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --disable-pip-version-check -e .
	touch $@

.venv/.dev: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --disable-pip-version-check -e '.[dev]'
	touch $@ .venv/.run
