# Each target sets up its own environment in .venv.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test spacy-tests

demo: .venv/ready
	$(BIN)/python -m spacy project run all

test: .venv/gensim
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile
	$(BIN)/python tests/spacy_contract.py -k 'not test_issue2800'

# spaCy's own tests of its tagger and NER, run against ours. `make test` leaves out the slowest,
# which trains 1,000 entity types.
spacy-tests: .venv/ready
	$(BIN)/python tests/spacy_contract.py

.venv/gensim: .venv/ready
	$(BIN)/python scripts/install_gensim.py
	touch $@

# pip would compile on one core. Some libraries ship files that are not meant to compile.
.venv/ready: pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --no-compile --editable '.[train,dask,dev]'
	$(BIN)/python -m compileall -qq -j 0 .venv || true
	touch $@
