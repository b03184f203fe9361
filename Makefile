PYTHON ?= python3
STACK ?= dev
VENV := .venv/bin
LAB := $(VENV)/python -m tests.lab
SCENARIOS := pytest -v --durations=10 --dist loadgroup --no-loadscope-reorder
SCHEDULE := $(VENV)/python -m tests.e2e.schedule
SCRIPTS := .ci/run $(wildcard scripts/* examples/*/*.sh)

.PHONY: help up destroy rehearse live test lint unit package versions sdks settings lock e2e soak bench lab token

help: ## Show this list
	@sed -n 's/^\([a-z0-9]*\):.*## /make \1\t/p' Makefile | expand -t 16

up: token .venv/.installed ## Build or update a cluster at Hetzner (STACK=dev)
	@scripts/pulumi stack select --create $(STACK)
	@scripts/pulumi up $(FLAGS)
	@echo "To reach it: $(VENV)/kube-hetzner exec -- kubectl get nodes"

destroy: .venv/.installed ## Delete that cluster
	@scripts/pulumi destroy --stack $(STACK) $(FLAGS)

rehearse: .venv/.installed-dev ## Build the same cluster in the lab, with no account. KEEP=1 stays in a shell with it
	@$(LAB) python -m tests.lab.rehearse $(STACK) $(SOLD_OUT) $(if $(KEEP),--keep)

live: .venv/.installed-dev ## The main scenarios on Hetzner, in an empty project. It says what that costs, and asks first
	@$(VENV)/python -m tests.live $(if $(YES),--yes) $(if $(CLEAN),--clean)

test: .venv/.installed-dev ## Lint, types, and the tests that need no root
	@$(MAKE) --no-print-directory -j 2 unit package

lint: .venv/.installed-dev
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy
	@for example in examples/*/__main__.py; do $(VENV)/mypy --no-error-summary $$example || exit; done
	@PATH="$$($(VENV)/python -m tests.lab.setup.conda):$$PATH" && set -x && \
		shellcheck $(SCRIPTS) && (cd kube_hetzner/remote/scripts && shellcheck -x -P node:cluster:gateway:command */*.sh */*/*.sh) && \
		actionlint .github/workflows/*.yml

unit: .venv/.installed-dev
	$(VENV)/pytest -q --numprocesses 2 --dist loadfile

package: lint
	$(VENV)/pytest -q tests/package

versions: .venv/.installed-dev ## The unit tests on the lowest Python and dependencies, and on the newest Python
	@$(VENV)/python -m tests.versions $(FLAGS)

sdks: .venv/.installed-dev ## Write the SDKs for TypeScript and Go, and compile them. It needs Go and Node.js
	$(VENV)/pytest -v tests/sdks

lock: .venv/.installed-dev ## Write constraints.txt after a change of the dependencies. FLAGS=--upgrade takes the newest
	$(VENV)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-annotate \
		--custom-compile-command 'make lock' --output-file constraints.txt $(FLAGS) pyproject.toml

settings: .venv/.installed-dev ## Write the types, schemas and manual that follow from settings/model.py
	$(VENV)/python -m tools.settings

# Three files at a time keep two cores nearly busy. With a fourth, scenarios miss their deadlines on a slow machine.
e2e: .venv/.installed-dev ## The lab scenarios that CI runs. TESTS=tests/e2e/test_dev.py picks some
	@KUBE_HETZNER_WHEELS="$$($(VENV)/python -m tests.lab.setup.wheels)" LAB_YAML=1 \
		$(LAB) $(SCENARIOS) --numprocesses 3 $(or $(TESTS),$$($(SCHEDULE) ci))

# One file runs for each core, up to four. With more, the largest clusters starve and miss their deadlines.
soak: .venv/.installed-dev ## The other lab scenarios. SHARD=1 to 8 runs a part of them
	@files=$$($(SCHEDULE) $(or $(SHARD),soak)) && SEEDS='$(or $(SEEDS),$(SHARD),1 2 3)' LAB_POSTGRES=1 LAB_PROMETHEUS=1 \
		KUBE_HETZNER_WHEELS="$$($(VENV)/python -m tests.lab.setup.wheels)" \
		$(LAB) $(SCENARIOS) --numprocesses logical --maxprocesses 4 $(or $(TESTS),$$files)

bench: .venv/.installed-dev ## Time `up` and `preview` in the lab, against the floor. PARTS=small picks one
	@$(LAB) python -m tests.bench $(PARTS)

# The command reaches the shell as it was typed, dollar signs and all.
unexport CMD
lab: export LAB_COMMAND := $(or $(value CMD),bash)
lab: .venv/.installed-dev ## Run CMD='...' in a fresh lab
	@MAKEFLAGS= $(LAB) bash -c "$$LAB_COMMAND"

token:
	@scripts/need-token $(STACK)

$(VENV)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=/path/to/it")'
	$(PYTHON) -m venv .venv >&2

.venv/.installed: pyproject.toml constraints.txt | $(VENV)/pip
	$(VENV)/pip install --quiet --no-compile --disable-pip-version-check -r requirements.txt
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(VENV)/pip
	@echo "Installing the Python packages into .venv" >&2
	@$(VENV)/pip install --quiet --no-compile --disable-pip-version-check -r requirements.txt -e '.[dev]' >&2
	@touch $@ .venv/.installed
