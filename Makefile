# Each target sets up its own environment in .venv.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test spacy-tests

demo: .venv/ready
	$(BIN)/python -m spacy project run all

test: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest
	$(BIN)/python tests/spacy_contract.py -k 'not test_issue2800'

# spaCy's own tests of its tagger and NER, run against ours. `make test` leaves out the slowest,
# which trains 1,000 entity types.
spacy-tests: .venv/ready
	$(BIN)/python tests/spacy_contract.py

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install torch==2.13.0
	$(BIN)/pip install --editable '.[train,dask,dev]'
	touch $@
