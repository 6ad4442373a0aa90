PROJECT ?= $(CURDIR)
PORT ?= 8787
EXTRAS ?= claude
MODEL :=
SEED ?= 1
path = "$(patsubst ~/%,$(HOME)/%,$1)"
UV := $(shell command -v uv || echo .tools/bin/uv)
OPENCODE := .tools/agents/node_modules/.bin/opencode
DROID_AND_PI := .tools/other-agents/node_modules/.bin/droid
NODE_MANAGERS := .tools/node-managers/node_modules/.bin/pnpm
POETRY := .tools/poetry/bin/poetry
AXE := .tools/axe/node_modules/axe-core/axe.min.js
JS_CHECKS := .tools/js-checks/node_modules/.bin/tsc
JSDOM := .tools/jsdom/node_modules/jsdom/package.json
EMBEDDING := .tools/embedding/tokenizer.json
NPM_INSTALL := npm install --no-save --no-fund --no-audit --prefix
# One more than there are cores, since tests also wait.
WORKERS = $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
PYTEST = tests/offline .venv/bin/pytest --numprocesses $(WORKERS) --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

.PHONY: run test test-quick bench faults soak lint docs install

run: $(UV)
	$(UV) sync --locked --inexact --no-dev $(addprefix --extra ,$(EXTRAS))
	.venv/bin/ade serve --project $(call path,$(PROJECT)) --port $(PORT) $(if $(MODEL),--local-model $(call path,$(MODEL)))

# Without bytecode, each of pytest's processes compiles all that it imports.
test test-quick: export PYTHONDONTWRITEBYTECODE =
test: install $(OPENCODE) $(DROID_AND_PI) $(AXE) $(JS_CHECKS) $(JSDOM) $(NODE_MANAGERS) $(POETRY) $(EMBEDDING)
	$(PYTEST) -m "not online"
	PATH="$(abspath $(dir $(UV))):$$PATH" .venv/bin/pytest -m online --numprocesses 2

test-quick: install $(JSDOM) $(EMBEDDING)
	$(PYTEST) -m "not online and not slow"

bench: install
	tests/offline .venv/bin/python -m tests.benchmarks.speed

soak: install
	tests/offline .venv/bin/python -m tests.benchmarks.soak

faults: install
	tests/offline .venv/bin/python -m tests.faults.storm team 160 $(SEED)
	tests/offline unshare --map-root-user --mount .venv/bin/python -m tests.faults.storm embedded 40 $(SEED)
	tests/offline .venv/bin/python -m tests.faults.landings embedded 200 $(SEED)
	tests/offline .venv/bin/python -m tests.faults.landings team 30 $(SEED)

# mypy and Django load the settings, which must not touch the user's own state.
lint: export ADE_HOME = $(CURDIR)/.tools/state
lint: install $(JS_CHECKS)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache
	.venv/bin/python manage.py makemigrations --check --dry-run
	node tests/javascript/check.js

docs: install
	.venv/bin/python -m tests.support.capabilities_page > docs/capabilities.md

install: $(UV)
	$(UV) sync --locked --all-extras

$(OPENCODE):
	$(NPM_INSTALL) .tools/agents opencode-ai@1.19.5

# Pi needs a newer Node than most systems have.
$(DROID_AND_PI):
	$(NPM_INSTALL) .tools/other-agents droid@0.215.0 @earendil-works/pi-coding-agent@1.10.0 pi-acp@0.0.34 node@22.24.0

$(NODE_MANAGERS):
	$(NPM_INSTALL) .tools/node-managers pnpm@10 yarn@1

$(POETRY): | $(UV)
	$(UV) venv --quiet --clear .tools/poetry
	$(UV) pip install --quiet --python .tools/poetry 'poetry>=2,<3'

$(EMBEDDING): | install
	HF_HUB_DISABLE_TELEMETRY=1 .venv/bin/hf download --quiet --local-dir $(dir $@) Xenova/all-MiniLM-L6-v2 onnx/model_quantized.onnx tokenizer.json

$(AXE):
	$(NPM_INSTALL) .tools/axe axe-core@4.14.1

$(JS_CHECKS):
	$(NPM_INSTALL) .tools/js-checks typescript@7.1.2 oxlint@1.100.0 json-schema-to-typescript@15.0.4

$(JSDOM):
	$(NPM_INSTALL) .tools/jsdom jsdom@26.1.0

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv
