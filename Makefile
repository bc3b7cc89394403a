# Every target sets up what it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

# The tests start hundreds of processes, each of which would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

# `make eval` scores these too when they are there. See docs/benchmarks.md.
AGENT_RUNS ?= $(wildcard ../shared/data/agent-runs.jsonl.gz)
TEAM_RUNS ?= $(wildcard ../shared/data/team-runs.jsonl.gz)
BUG_REPORTS ?= $(wildcard ../shared/data/bug-reports.jsonl.gz)
PEER ?= .peer/bin/python

# The oldest git that is supported, Ubuntu 22.04's, and a recent one.
GITS ?= 2.31 2.34 2.56
GITS_HOME ?= $(CURDIR)/.venv/gits
GIT_TESTS := tests/git tests/track tests/preflight/test_reverted_fixes.py
SAFETY_TESTS := tests/sync/test_allowed_signers.py tests/capture/test_sandbox_refusals.py \
	tests/sync/test_convergence.py tests/journal/test_histories.py

.PHONY: demo test stress test-gits test-clients test-frameworks lint docs eval bench scale clean

demo: $(READY)
	@$(BIN)/provalume demo

# Many tests wait for a process or a lock, so there is one worker more than there are cores.
test: $(READY)
	$(BIN)/pytest -q --dist worksteal -n $$(($$(getconf _NPROCESSORS_ONLN) + 1))

# The long versions of the tests that kill, damage and fuzz. See docs/reference/recovery.md.
stress: $(READY)
	PROVALUME_STRESS=1 $(BIN)/pytest -q -rP tests/stress tests/hostile $(GIT_TESTS) $(SAFETY_TESTS)

# Repeats the tests that lean on git under other releases of it. Needs micromamba.
test-gits: $(READY) $(foreach it,$(GITS),$(GITS_HOME)/git-$(it)/bin/git)
	for it in $(GITS); do PATH="$(GITS_HOME)/git-$$it/bin:$$PATH" $(BIN)/pytest -q $(GIT_TESTS) || exit 1; done

# Drives the real agent clients against a scripted model. Needs Linux, Node 20, unshare and ip.
test-clients: $(READY) .clients/ready
	$(BIN)/pytest -v tests/clients

# Drives the real agent frameworks with scripted models. Needs Linux, unshare and ip.
test-frameworks: .frameworks/ready
	.frameworks/bin/pytest -v tests/frameworks

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python -m tests.reference > docs/reference/cli.md

eval: $(READY) $(PEER)
	$(BIN)/python eval/compare.py $(if $(PEER),--peer $(PEER)) $(if $(AGENT_RUNS),--agent-runs $(AGENT_RUNS))
	$(if $(BUG_REPORTS),$(BIN)/python eval/recalling.py $(BUG_REPORTS) $(if $(PEER),--peer $(PEER)))
	$(if $(AGENT_RUNS)$(TEAM_RUNS),$(BIN)/python eval/briefings.py $(AGENT_RUNS) $(TEAM_RUNS))
	$(if $(AGENT_RUNS)$(TEAM_RUNS),$(BIN)/python eval/hidden_results.py $(AGENT_RUNS) $(TEAM_RUNS))
	$(if $(AGENT_RUNS)$(TEAM_RUNS),$(BIN)/python eval/command_rules.py $(AGENT_RUNS) $(TEAM_RUNS))
	$(BIN)/python eval/task_help.py $(BUG_REPORTS)
	$(BIN)/python eval/redaction.py $(AGENT_RUNS) $(TEAM_RUNS)
	$(BIN)/python eval/following.py
	$(BIN)/python eval/syncing.py
	$(BIN)/provalume eval

# STORE=small or STORE=large times only that store.
bench: $(READY) $(PEER)
	$(BIN)/python eval/speed.py $(if $(PEER),--peer $(PEER)) $(if $(STORE),--store $(STORE))

scale: $(READY)
	$(BIN)/python eval/scale.py

clean:
	rm -rf .venv .peer .clients .frameworks

$(GITS_HOME)/git-%/bin/git:
	micromamba create --quiet --yes --prefix $(GITS_HOME)/git-$* --channel conda-forge git=$*

.clients/ready: tests/clients/packages.txt
	npm install --prefix .clients --ignore-scripts --no-audit --no-fund $$(cat $<)
	@touch $@

.frameworks/ready: pyproject.toml tests/frameworks/requirements.txt
	$(PYTHON) -m venv .frameworks
	.frameworks/bin/python -m pip install --quiet --requirement tests/frameworks/requirements.txt --editable .
	@touch $@

$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt --editable .
	@touch $@

# The peer needs Python 3.12 and a newer SQLite than Debian 12's, and must not share our environment.
.peer/bin/python:
	@command -v micromamba >/dev/null || { echo "Install micromamba, or leave the peer out: make eval PEER="; exit 1; }
	micromamba create --quiet --yes --prefix $(CURDIR)/.peer --channel conda-forge python=3.12 pip
	.peer/bin/python -m pip install --quiet provalume==0.1.4 || { rm -rf .peer; exit 1; }
