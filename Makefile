PROJECT ?= $(CURDIR)
PORT ?= 8787
EXTRAS ?= claude
UV := $(shell command -v uv || echo .tools/bin/uv)
OPENCODE := .tools/agents/node_modules/.bin/opencode

.PHONY: run test lint install

run: $(UV)
	$(UV) sync --locked --inexact --no-dev $(addprefix --extra ,$(EXTRAS))
	.venv/bin/ade serve --project "$(patsubst ~/%,$(HOME)/%,$(PROJECT))" --port $(PORT)

test: install $(OPENCODE)
	tests/offline .venv/bin/pytest -m "not online"
	PATH="$(abspath $(dir $(UV))):$$PATH" .venv/bin/pytest -m online

# mypy and Django load the settings, which must not touch the user's own state.
lint: export ADE_HOME = $(CURDIR)/.tools/state
lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache
	.venv/bin/python manage.py makemigrations --check --dry-run

install: $(UV)
	$(UV) sync --locked --all-extras

$(OPENCODE):
	npm install --prefix .tools/agents --no-save --no-fund --no-audit opencode-ai@1.19.5

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv
