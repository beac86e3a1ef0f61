PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint clean

demo: .venv/installed
	@$(BIN)/earmark demo

test: .venv/installed-for-tests
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf .venv dist

.venv/installed: pyproject.toml constraints.txt
	@sh scripts/check_prerequisites.sh "$(PYTHON)"
	@echo "Installing Earmark into .venv (a minute or two, once)"
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet 'pip>=25.1'
	@$(INSTALL) --editable .
	@$(INSTALL) --editable '.[world]' >.venv/pyworld.log 2>&1 || \
		echo "pyworld needs a C++ compiler, and was not built (see .venv/pyworld.log). Earmark's own tracker will hear pitch."
	@touch $@

.venv/installed-for-tests: .venv/installed
	$(INSTALL) --editable '.[livekit,pipecat,mic,fleet]' --group dev
	@touch $@
