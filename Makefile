PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
export PATH := $(PATH):/usr/sbin

.PHONY: install demo browse test format mosquitto servers speed

# Compiled as a wheel would be, even where Python is told not to write bytecode.
COMPILE := $(BIN)/python -m compileall -q daemon detector

install: .venv/installed
	@$(COMPILE)

demo: install mosquitto
	@$(BIN)/python -m scripts.demo $(if $(PHOTOS),"$(PHOTOS)")

browse: install mosquitto
	@$(BIN)/python -m scripts.demo --stay $(if $(PHOTOS),"$(PHOTOS)")

test:
	@$(MAKE) --no-print-directory --jobs 2 .venv/installed-dev servers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(COMPILE)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist worksteal

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

speed: install .venv/installed-dev .venv-reference/installed
	$(BIN)/python -m benchmarks.speed "$(PHOTOS)"

apt = $(if $(strip $1),echo "Installing Debian's $(strip $1)"; $(SUDO) apt-get update -qq && \
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $1)
unless = $(if $(shell PATH="$(PATH)"; command -v $1),,$2)

mosquitto:
	@$(call apt,$(call unless,mosquitto,mosquitto))

servers:
	@$(call apt,$(call unless,mosquitto,mosquitto) $(call unless,chromedriver,chromium chromium-driver) \
		$(if $(wildcard /usr/lib/postgresql/*/bin/initdb),,$(call unless,initdb,postgresql)))

# On a Pi, picamera2 and lgpio come from apt, and need the numpy that they were built for.
ON_A_PI := $(shell $(PYTHON) -c 'import importlib.util as u; print(u.find_spec("picamera2") and 1 or "")')
APT_NUMPY = $(shell $(PYTHON) -c 'import numpy; print("numpy==" + numpy.__version__)')

.venv/installed: pyproject.toml
	$(PYTHON) -m venv $(if $(ON_A_PI),--system-site-packages) .venv
	$(BIN)/pip install --quiet --editable . $(if $(ON_A_PI),$(APT_NUMPY))
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[train,hub,dev]' torch==2.13.0
	$(BIN)/pip install --quiet --no-deps --upgrade --target .venv/picamera2-source picamera2==0.3.38
	@touch $@

# Ultralytics is AGPL and reports usage, so it stays apart. It needs torchvision only by name.
.venv-reference/installed: benchmarks/reference-requirements.txt
	$(PYTHON) -m venv .venv-reference
	.venv-reference/bin/pip install --quiet --requirement $<
	.venv-reference/bin/pip install --quiet --no-deps ultralytics==8.4.190 torchvision
	@touch $@
