# Every target sets up what it needs, the virtual environment included.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TRAINERS := .venv-trainers
AEON := .venv-aeon
PRETRAINED := .venv-pretrained

.PHONY: benchmark test quick lint trainers aeon example-text example-images bare gpu floors data classifiers leaderboard answers shifts rewards plain-sb3 series suite tables budgets tasks study speed docs

benchmark: $(VENV)/.installed
	$(BIN)/revealgym benchmark --out out/benchmark

# One test process for each core, on one thread each, is far quicker than one with many threads.
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

test: $(VENV)/.installed-dev
	$(PYTEST)

quick: $(VENV)/.installed-dev
	$(PYTEST) -m "not slow"

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The heavy trainers get an environment of their own, on the oldest Gymnasium that we support.
trainers: $(TRAINERS)/.installed
	$(TRAINERS)/bin/pytest examples/trainers/test_trainers.py tests/game/test_contracts.py tests/game/test_vector.py

# Our readers of series against those of aeon, which holds NumPy back and so gets an environment too.
aeon: $(AEON)/.installed
	$(AEON)/bin/pytest tests/aeon

# The examples on pretrained models. SENTENCES is your file, and IMAGES your folder.
IMAGES ?= out/fashion-images
example-text: $(PRETRAINED)/.installed
	$(PRETRAINED)/bin/python examples/pretrained/stop_reading.py $(SENTENCES)

example-images: $(PRETRAINED)/.installed | $(IMAGES)
	$(PRETRAINED)/bin/python examples/pretrained/where_to_look.py $(IMAGES)

out/fashion-images: | $(PRETRAINED)/.installed
	$(PRETRAINED)/bin/python scripts/export_images.py $@

# The deployment tests, with only the packages that docs/deployment.md lists in the loading process.
bare: $(VENV)/.installed-dev
	$(PYTHON) -m venv --clear .venv-bare
	.venv-bare/bin/pip install numpy gymnasium msgspec safetensors
	.venv-bare/bin/pip install --no-deps .
	BARE_PYTHON=$(CURDIR)/.venv-bare/bin/python $(BIN)/pytest tests/streams/test_saved_streams.py -k new_process

# The tests that need CUDA.
gpu: $(VENV)/.installed-dev
	$(BIN)/pytest tests/gpu

# The quick tests of the game, the data and the formats, on the lowest declared version of every dependency.
floors:
	$(PYTHON) -m venv .venv-floors
	.venv-floors/bin/pip install --editable . pytest hypothesis $$($(PYTHON) scripts/floors.py)
	.venv-floors/bin/pytest -m "not slow" tests/game tests/data tests/formats

# The targets below rebuild committed files: the packaged images, the shipped classifiers and agents,
# benchmarks/results and the figures of the docs.
data: $(VENV)/.installed
	$(BIN)/python scripts/pack_data.py

PLAIN := --architecture plain --muon-rate 0.01 --adam-rate 0.005 --weight-decay 0.1 --mirror 0 --noise 0
MASKED := $(PLAIN) --epochs 20 --masking.probability 0.9 --masking.least-visible 28
PATCH := --architecture patch --batch-size 256 --adam-rate 0.005 --brightness 0.1
recipe-causal := --noise 0
recipe-causal-noisy := --start-from causal --epochs 20 --muon-rate 0.01 --adam-rate 0.005 --local-noise 0
recipe-robust := --start-from out/classifiers/causal-noisy --epochs 8 --muon-rate 0.005 --adam-rate 0.0025 --noise 0.5 --seed 1
recipe-patch := $(PATCH) --epochs 64 --noise 0
recipe-patch-robust := $(PATCH) --epochs 128 --local-noise 0
recipe-plain := $(PLAIN) --epochs 12
recipe-masked-broad := $(MASKED) --masking.size 0 1
recipe-masked-narrow := $(MASKED) --masking.size 0.64 0.89
CLASSIFIERS := robust patch-robust causal patch plain masked-broad masked-narrow

classifiers: $(foreach name,$(CLASSIFIERS),out/classifiers/$(name)/config.json)
	for name in $(CLASSIFIERS); do \
		cp out/classifiers/$$name/config.json out/classifiers/$$name/weights.safetensors revealgym/assets/$$name/; \
	done

out/classifiers/robust/config.json: out/classifiers/causal-noisy/config.json

out/classifiers/%/config.json: | $(VENV)/.installed
	OMP_NUM_THREADS=1 $(BIN)/revealgym train-classifier $(recipe-$*) --out $(@D)

leaderboard: $(VENV)/.installed
	$(BIN)/python scripts/reuse_shipped.py out/leaderboard
	$(BIN)/revealgym leaderboard --out out/leaderboard --ship policies/trained
	cp out/leaderboard/leaderboard.json benchmarks/results/
	cp out/leaderboard/frontier-pixel-robust.png docs/images/
	$(BIN)/python scripts/race_orders.py
	$(BIN)/revealgym play --policy ppo --index 17 --gif docs/images/episode.gif
	$(BIN)/revealgym play --env PatchReveal-v0 --policy ppo --index 17 --gif docs/images/patches.gif
	cp out/leaderboard/looks-patch-patch-robust.png docs/images/looks.png
	$(MAKE) docs

answers: $(VENV)/.installed
	$(BIN)/python examples/own_answers.py --out out/own-answers
	cp out/own-answers/results.json benchmarks/results/own-answers.json
	$(MAKE) docs

shifts: $(VENV)/.installed
	$(BIN)/python scripts/race_shifts.py
	$(MAKE) docs

rewards: $(VENV)/.installed
	$(BIN)/revealgym benchmark --env RowReveal-v0 --reward examples/dear-shirts.json --out out/shirts
	$(BIN)/revealgym sweep --env RowReveal-v0 --out out/sweep
	cp out/shirts/results.json benchmarks/results/dear-shirts.json
	cp out/sweep/sweep.json benchmarks/results/
	cp out/sweep/sweep.png docs/images/
	$(MAKE) docs

plain-sb3: $(VENV)/.installed-dev
	$(BIN)/python scripts/plain_sb3.py
	$(MAKE) docs

series: $(AEON)/.installed
	$(AEON)/bin/python scripts/race_series.py
	$(MAKE) docs

# UCR is a folder with the data sets that benchmarks/results/suite.json names.
suite: $(VENV)/.installed
	$(BIN)/revealgym suite $(UCR) --out out/suite
	$(BIN)/revealgym suite $(UCR) --no-prefix-scaling --out out/suite-as-given
	cp out/suite/suite.json benchmarks/results/
	cp out/suite-as-given/suite.json benchmarks/results/suite-as-given.json
	cp out/suite/ranks.png docs/images/
	$(MAKE) docs

# THYROID is a folder with train.csv, test.csv and prices.json, and SPAM a file: see docs/results.md.
tables: $(VENV)/.installed
	OMP_NUM_THREADS=1 $(BIN)/python scripts/race_diagnoses.py
	OMP_NUM_THREADS=1 $(BIN)/python scripts/race_tables.py $(THYROID) $(SPAM)
	$(BIN)/python scripts/check_tables.py
	$(MAKE) docs

budgets: $(VENV)/.installed
	OMP_NUM_THREADS=1 $(BIN)/python scripts/race_budgets.py $(SPAM)
	$(MAKE) docs

tasks: $(VENV)/.installed
	OMP_NUM_THREADS=1 $(BIN)/python scripts/race_tasks.py
	$(BIN)/revealgym scorecard --out out/scorecard
	cp out/scorecard/scorecard.png docs/images/tasks.png
	$(MAKE) docs

policies/trained/ppo-cube-posterior.safetensors: | $(VENV)/.installed
	OMP_NUM_THREADS=1 $(BIN)/revealgym train-agent --env TableReveal-Cube-v0 --out out/cube-ppo
	cp out/cube-ppo/agent.safetensors $@

study: $(VENV)/.installed
	$(BIN)/revealgym study --out out/study
	cp out/study/study.json benchmarks/results/
	cp out/study/rows.png out/study/noise.png docs/images/
	$(MAKE) docs

speed: $(VENV)/.installed
	$(BIN)/revealgym speed --repeats 3 --out out/speed
	cp out/speed/speed.json benchmarks/results/
	$(MAKE) docs

docs: $(VENV)/.installed
	$(BIN)/python scripts/update_docs.py
	$(BIN)/python scripts/api_page.py

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install --editable '.[dev]'
	touch $@

$(TRAINERS)/.installed: pyproject.toml examples/trainers/requirements.txt
	$(PYTHON) -m venv $(TRAINERS)
	$(TRAINERS)/bin/pip install --editable . --requirement examples/trainers/requirements.txt
	touch $@

$(AEON)/.installed: pyproject.toml
	$(PYTHON) -m venv $(AEON)
	$(AEON)/bin/pip install --editable . aeon==1.6.0 pytest hypothesis
	touch $@

$(PRETRAINED)/.installed: pyproject.toml
	$(PYTHON) -m venv $(PRETRAINED)
	$(PRETRAINED)/bin/pip install --editable . timm transformers
	touch $@
