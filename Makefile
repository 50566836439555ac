PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet
PYTEST := $(BIN)/pytest --numprocesses=auto --dist=worksteal
# The commit of the last release, which the benchmark runs beside this one.
RELEASE := dd7d5d4
# The extras' packages are installed by name, since naming the project would compile it again.
EXTRAS := $$($(BIN)/python -c "import tomllib; print(*sum(tomllib.load(open('pyproject.toml', 'rb'))['project']['optional-dependencies'].values(), []))")
KERNELS := $(shell find src -path '*/native/*' -o -path '*/kernels/*' | grep -E '\.(py|pxd|h)$$')

.PHONY: demo view extras lint lint-page test quick sanitize bench docs picture clean

demo: $(VENV)/built
	$(BIN)/gridwalk demo

view: $(VENV)/built
	$(BIN)/gridwalk view

extras: $(VENV)/built
	$(PIP) $(EXTRAS)

lint: $(VENV)/built $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# ESLint, TypeScript and Prettier on the viewer's page. Only this needs Node.js.
lint-page: node_modules/.package-lock.json
	npm run --silent lint

test: lint
	$(PYTEST)

# Without the slow tests, and with fewer random examples.
quick: lint
	HYPOTHESIS_PROFILE=few $(PYTEST) -m "not slow"

# The kernels' property tests under AddressSanitizer and UBSan, on a copy of the package.
sanitize: $(VENV)/built $(VENV)/dev
	KERNEL_FLAGS="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all" \
	    $(BIN)/python setup.py --quiet build --force --build-base build/sanitize \
	    --build-lib build/sanitize/lib
	PYTHONPATH=build/sanitize/lib PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0 \
	    LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	    $(PYTEST) --capture=sys -m kernels

bench: $(VENV)/built $(VENV)/peers $(VENV)/release-$(RELEASE)
	GRIDWALK_CASES=$${GRIDWALK_CASES:-../shared/cases} GRIDWALK_RELEASE=$(VENV)/release-$(RELEASE) \
	    $(BIN)/python -m benchmarks $(ROWS)

# The manual as a site, in the folder `site`. Any warning is an error.
docs: $(VENV)/built $(VENV)/docs
	$(BIN)/python docs/assemble_site.py
	$(BIN)/zensical build --clean --strict

picture: $(VENV)/built $(VENV)/dev
	PYTHONPATH=. $(BIN)/python docs/draw.py
	PYTHONPATH=. $(BIN)/python docs/record_viewer.py

clean:
	rm -rf $(VENV) build dist node_modules site src/*.egg-info
	find src -name '*.so' -delete

$(VENV)/ready:
	$(PYTHON) -m venv $(VENV)
	$(PIP) "pip>=25.1"
	touch $@

$(VENV)/built: $(VENV)/ready pyproject.toml setup.py $(KERNELS)
	$(PIP) --editable .
	touch $@

$(VENV)/dev $(VENV)/peers: $(VENV)/ready pyproject.toml
	$(PIP) --group $(@F) $(EXTRAS)
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --silent

$(VENV)/docs: $(VENV)/ready pyproject.toml
	$(PIP) --group docs
	touch $@

$(VENV)/release-$(RELEASE): | $(VENV)/ready
	git archive --prefix=gridwalk/ --output=$@.tar $(RELEASE)
	$(PIP) --no-deps --target $@ $@.tar
