PORT ?= 8080
BIN := .venv/bin
PYTHON_VERSION := $(shell cat .python-version)
VENV := .venv/python-$(PYTHON_VERSION)
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt

# The recipe reads PHOTOS from the environment, so that any folder name is safe. Only bash expands the ~ in PHOTOS=~/x.
export PHOTOS PYTHON

.PHONY: run install cluster faces bench test lint constraints

CHOOSE_PHOTOS := case "$$PHOTOS" in \
	  "") set -- --samples ;; \
	  "~"|"~/"*) set -- "$$HOME$${PHOTOS\#"~"}" ;; \
	  *) set -- "$$PHOTOS" ;; \
	esac

run: .venv/product
	@$(CHOOSE_PHOTOS); exec $(BIN)/inkling serve --open --port $(PORT) "$$@"

install: .venv/product

cluster: .venv/product
	@: "$${INKLING_BROKER:?set it to an amqp:// URL}" "$${INKLING_DATABASE:?set it to a postgresql:// URL}"
	@$(CHOOSE_PHOTOS); \
	$(BIN)/inkling worker all & workers=$$!; \
	trap 'kill $$workers 2>/dev/null; wait' EXIT; trap 'exit' INT TERM; \
	$(BIN)/inkling serve --port $(PORT) "$$@"

faces: .venv/product
	$(INSTALL) --editable '.[faces]'

bench: .venv/product
	@: "$${PHOTOS:?name a folder of JPEGs, as in make bench PHOTOS=~/Pictures}"
	@$(INSTALL) --editable '.[bench]'
	@$(CHOOSE_PHOTOS); exec $(BIN)/python -m benchmarks "$$@" $(BENCH)

test: .venv/development $(if $(shell command -v npm),node_modules)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(TESTS)

lint: .venv/development node_modules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

constraints: $(VENV)
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version $(PYTHON_VERSION) --all-extras --no-header --no-annotate \
	  --output-file constraints.txt pyproject.toml

$(VENV):
	@echo "Setting up Python $(PYTHON_VERSION) in .venv"
	@scripts/create-venv
	@touch $@

.venv/product: pyproject.toml constraints.txt $(VENV)
	@echo "Installing Inkling into .venv"
	@$(INSTALL) --editable '.[heic,raw,chat,speech]'
	@touch $@

.venv/development: .venv/product
	$(INSTALL) --editable '.[heic,raw,chat,speech,faces,bench,dev]'
	@touch $@

node_modules: package-lock.json
	npm ci --silent --no-audit --no-fund
	@touch $@
