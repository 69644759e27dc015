# Needs only Python 3.11 or later. ARGS is passed on: make run ARGS="--port 8081"
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
NPM_TOOLS := axe-core@4.14.1 mcp-searxng@1.16.0 @modelcontextprotocol/server-everything@2026.8.31 \
	assemblyscript@0.28.20 @extism/as-pdk@1.0.0 assemblyscript-json@1.1.0 \
	@modelcontextprotocol/sdk@1.32.3 @ai-sdk/openai-compatible@2.0.92 oidc-provider@9.16

.PHONY: data run test test-live lint tools translations bench bench-quality bench-small-model

run: .venv/installed
	@exec $(BIN)/4got serve $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

# Contacts the real upstreams, the configured model and Docker. CI does not run it.
test-live: .venv/installed-dev
	$(BIN)/python -m tests.live $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.search $(ARGS)

bench-quality: .venv/installed-dev
	$(BIN)/python -m benchmarks.ranking
	$(BIN)/python -m benchmarks.quality

bench-small-model: .venv/installed-dev
	$(BIN)/python -m benchmarks.small_model $(ARGS)

# Edit shared/fourgot/defaults, and this brings the clone's data folder into line, unless you have changed it.
data:
	git diff --quiet -- data
	cd shared/fourgot/defaults && cp *.kdl *.md ../../../data/ && cp plugins/*.lua ../../../data/plugins/

# ARGS names a language to begin: make translations ARGS=pt_BR
translations: .venv/installed-dev
	$(BIN)/python -m fourgot_gateway.translations $(ARGS)

# Other projects' programs that some tests run 4got against. Needs npm and micromamba.
tools:
	npm install --silent --prefix .tools $(NPM_TOOLS)
	$(PYTHON) -m venv .tools/langchain
	.tools/langchain/bin/python -m pip install --quiet langchain-community==0.4.2
	test -x .tools/conda/bin/docker-compose || micromamba create -qy -p .tools/conda -c conda-forge docker-compose

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing 4got into .venv"
	@$(INSTALL) .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev]"
	@touch $@ .venv/installed
