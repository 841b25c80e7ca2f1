# The README's commands. The build itself is Meson's.
PREFIX ?= /usr/local
CMD ?= build/bench/workload 2
SERVICE ?= bench/workload.cc
SECONDS ?= 1800
OTHER_ARCHITECTURES = s390x ppc64le arm riscv64
GUESTS ?= x86-64 arm64 $(OTHER_ARCHITECTURES)
TABLES ?= $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/perch/events

# Through the environment, so that the shell sees the command just as it was typed.
unexport CMD
profile: export PROFILE_COMMAND := $(value CMD)

.PHONY: all profile event-tables fuzz lint lint-all bench picture install dist deb clean
.PHONY: test test-parallel test-alone test-setup test-quick test-slow test-newest test-guest test-stress test-perf-suite option-coverage recordings

all:
	@scripts/install-packages build
	@scripts/build build

profile: all
	@$(if $(filter file,$(origin CMD)),$(MAKE) --no-print-directory build/bench/workload)
	@scripts/profile

event-tables:
	@scripts/fetch-event-tables '$(TABLES)'

test:
	@scripts/run-targets test-parallel test-alone

test-parallel: test-setup
	@scripts/test -m 'not alone'

test-alone: test-setup
	@scripts/test -m alone -n 0

test-setup:
	@scripts/install-packages build test deb
	@test -d build-tables || scripts/fetch-event-tables build-tables
	@scripts/fetch-perf build-perf
	@$(MAKE) -s node_modules

test-quick:
	@scripts/install-packages build test
	@scripts/test-quick

test-slow:
	@scripts/run-targets test-newest test-stress test-guest test-perf-suite

test-newest:
	@scripts/install-packages build test
	@scripts/test-newest

test-guest: all
	@scripts/install-packages test guests $(GUESTS:%=guest-%)
	@GUESTS='$(GUESTS)' scripts/test-guest

test-perf-suite: all
	@scripts/install-packages test guests guest-x86-64 perf-suite
	@scripts/fetch-perf build-perf
	@test -d build-perf/with-symbols || micromamba create --quiet --yes --override-channels --channel conda-forge \
		--prefix '$(CURDIR)/build-perf/with-symbols' linux-perf
	@scripts/build-guest x86-64-recent
	@scripts/fetch-kernel-debug x86-64-recent
	@scripts/as-profiler /usr/bin/python3 -m pytest tests/guest/test_perf_suite.py -n 0

option-coverage: export PERF = $(CURDIR)/build-perf/perf
option-coverage: all test-setup
	@scripts/install-packages guests guest-x86-64
	@scripts/build-guest x86-64
	@rm -rf build/option-coverage
	@scripts/as-profiler /usr/bin/python3 scripts/option_coverage.py $(PERF) build/option-coverage

recordings: GUESTS = $(OTHER_ARCHITECTURES)
recordings:
	@scripts/install-packages build test guests $(GUESTS:%=guest-%)
	@for guest in $(GUESTS); do scripts/build-guest $$guest || exit; done
	@PYTHONPATH=tests/lib scripts/as-profiler /usr/bin/python3 tests/guest/make_recordings.py $(GUESTS)

test-stress: all
	@scripts/install-packages test
	@scripts/as-profiler /usr/bin/python3 -m pytest tests/stress -n 0 --build=build

fuzz:
	@scripts/install-packages build fuzz
	@scripts/fuzz $(SECONDS) $(TARGETS)

lint:
	@scripts/install-packages build lint
	@$(MAKE) -s node_modules
	@scripts/lint $(BASE)

lint-all: BASE = --all
lint-all: lint

bench: all build/bench/workload build/bench/workload-fp build/bench/service
	@scripts/install-packages bench
	@$(if $(PERF),,scripts/fetch-perf build-perf)
	@PERF='$(or $(PERF),perf:$(CURDIR)/build-perf/perf)' scripts/as-profiler /usr/bin/python3 bench/run.py $(TASKS)

picture:
	@scripts/picture

install: override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
install: all
	meson configure build --prefix='$(abspath $(PREFIX))'
	meson install -C build --quiet
	@$(if $(DESTDIR),,$(if $(filter /usr /usr/local,$(abspath $(PREFIX))),/sbin/ldconfig))

dist:
	@scripts/install-packages build
	@scripts/build build build.ninja
	meson dist -C build --no-tests

deb:
	@scripts/install-packages build deb
	@scripts/build-deb

clean:
	rm -rf build build-asan build-tsan build-deb build-fuzz build-newest $(GUESTS:%=build-%) build-guests build-perf build-tables node_modules

node_modules: package-lock.json
	npm ci --loglevel=error
	touch $@

FRAMES = -fomit-frame-pointer
build/bench/workload-fp: FRAMES = -fno-omit-frame-pointer
build/bench/workload build/bench/workload-fp: bench/workload.cc
build/bench/service: $(SERVICE)
build/bench/workload build/bench/workload-fp build/bench/service: | all
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 -g -pthread $(FRAMES) -o $@ $<
