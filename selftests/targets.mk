# SPDX-License-Identifier: GPL-2.0
#
# Tests and guests.

KSELFTEST = $(B)/kselftest
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -O1

UNIT_TESTS := $(patsubst selftests/%.c,$(B)/%,$(wildcard selftests/unit/*.c))
FUZZERS := $(patsubst selftests/%.c,$(B)/%,$(wildcard selftests/fuzz/*.c))
HOST_TESTS := $(wildcard selftests/host/*.sh)

# The kernel's own test headers, runner and tools.
$(KSELFTEST):
	$(Q)mkdir -p $(B) && tools=$$(selftests/vm/kernel tools) && ln -sfn "$$tools" $(B)/linux
	$(Q)ln -sfn linux/tools/testing/selftests $@

$(B)/obj/asan/%.o: %.c | $(KSELFTEST)
	$(Q)$(call say,CC,$< (asan)) $(COMPILE) $(SANITIZE) -Ictl -isystem $(KSELFTEST) -c -o $@ $<

$(B)/obj/fuzz/%.o: %.c
	$(Q)$(call say,CC,$< (fuzz)) $(COMPILE) $(SANITIZE) -fsanitize=fuzzer-no-link -Ictl -c -o $@ $<

# All but the commands, in an archive, so that a test links what it uses.
PARTS := $(LIB_SRCS) $(filter-out ctl/main.c ctl/commands/%,$(CTL_SRCS))

$(B)/obj/asan/parts.a: $(PARTS:%.c=$(B)/obj/asan/%.o)
$(B)/obj/fuzz/parts.a: $(PARTS:%.c=$(B)/obj/fuzz/%.o)
$(B)/obj/%/parts.a:
	$(Q)$(call say,AR,$@) rm -f $@ && $(AR) qcs $@ $^

$(UNIT_TESTS): $(B)/%: $(B)/obj/asan/selftests/%.o $(B)/obj/asan/parts.a
	$(Q)$(call say,LD,$@) $(LINK) $(SANITIZE) -o $@ $^ $(LIB_LIBS) $(CTL_LIBS) -ljson-c

$(FUZZERS): override CC := clang
$(FUZZERS): $(B)/%: $(B)/obj/fuzz/selftests/%.o $(B)/obj/fuzz/parts.a
	$(Q)$(call say,LD,$@) $(LINK) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LIB_LIBS) $(CTL_LIBS)

# The collection, laid out as the kernel's "make kselftest-install" would.
SUITE = $(abspath $(B))/selftests
SELFTESTS = $(MAKE) -C selftests -r KSELFTEST=$(abspath $(KSELFTEST)) CC='$(CC)' \
	OUTPUT=$(abspath $(B))/obj/selftests IOSPAN_CFLAGS='-I../lib -I../kmod/uapi' \
	IOSPAN_LIBS='$(if $(LIBRARY),-L$(abspath $(B)) -liospan)'

selftests: user | $(KSELFTEST)
	$(Q)mkdir -p $(B)/obj/selftests $(SUITE)/iospan
	+$(Q)$(SELFTESTS) -s INSTALL_PATH=$(SUITE)/iospan install
	+$(Q)$(SELFTESTS) -s COLLECTION=iospan emit_tests > $(SUITE)/kselftest-list.txt
	$(Q)rsync -a $(KSELFTEST)/kselftest $(KSELFTEST)/run_kselftest.sh $(SUITE)/
	$(Q)rsync -a $(wildcard Documentation/netlink/specs/iospan.yaml $(B)/examples) \
		ctl/serve/iospan.rules.yml selftests/quick selftests/settings $(SUITE)/iospan/

install-selftests: selftests
	$(Q)rsync -a $(SUITE)/ '$(or $(INSTALL_PATH),$(DESTDIR)$(prefix)/libexec/iospan/kselftests)' --mkpath

GUEST_TESTS := $(notdir $(wildcard selftests/*.sh) $(basename $(wildcard selftests/*.c)))

# arm64 has a small root and the only PMU; TESTS can still name any test.
CORE_TESTS := access calls cli.sh pmu.sh requests.sh sessions.sh spans.sh
ifeq ($(TESTS),)
GUEST_TESTS := $(if $(filter arm64,$(KERNEL)),$(CORE_TESTS),$(filter-out pmu.sh,$(GUEST_TESTS)))
endif

KERNELS	= $(or $(abspath $(KDIR)),$(KERNEL),6.1 6.12)

# The tests of a list that TESTS names, with or without ".sh".
chosen = $(if $(TESTS),$(foreach test,$1,$(if \
	$(filter $(TESTS) $(TESTS:=.sh),$(test) $(notdir $(test))),$(test))),$1)
HOST_JOBS = $(addprefix host:,$(call chosen,$(UNIT_TESTS) $(HOST_TESTS)))
# guest_jobs TESTS[,FUNCTION]: on each kernel, or on those that the function picks.
guest_jobs = $(foreach test,$(call chosen,$1),$(addsuffix :$(test),$(call $(or $2,strip),$(KERNELS))))

# prepare SECTION...: install packages, before a second make that can rely on them.
prepare = selftests/vm/prepare build guest $1 $(filter debug arm64,$(KERNEL))
REMAKE	= $(MAKE) -s $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc))
RUN_JOBS = B=$(B) selftests/vm/test

host-programs: user $(call chosen,$(UNIT_TESTS)) $(if $(call chosen,fuzz),$(FUZZERS)) | $(KSELFTEST)

guests:
	$(Q)for kernel in $(KERNELS); do \
		B=$(B) selftests/vm/run -k $$kernel --selftests --build-only || exit; done

# These are about the tool alone, so the last of the kernels will do.
TOOL_TESTS := manual.sh output.sh recordings.sh

test:
	$(Q)$(call prepare,test)
	+$(Q)$(REMAKE) host-programs
	$(Q)$(MAKE) -s guests
	$(Q)$(RUN_JOBS) $(HOST_JOBS) $(call guest_jobs,$(filter $(TOOL_TESTS),$(GUEST_TESTS)),lastword) \
		$(call guest_jobs,$(filter-out $(TOOL_TESTS),$(GUEST_TESTS)))

# A contributor's loop, which must stay under five minutes on two slow cores.  The longest tests
# come first, so that the cores finish together.
CHECK_TESTS := quick/scenarios.sh quick/durability.sh requests.sh cli.sh timing.sh access calls

check: KERNELS = $(or $(abspath $(KDIR)),$(KERNEL),6.12)
check:
	$(Q)$(call prepare,test)
	+$(Q)$(REMAKE) host-programs
	$(Q)B=$(B) selftests/vm/run -k $(KERNELS) --selftests --build-only
	$(Q)$(RUN_JOBS) $(call guest_jobs,$(CHECK_TESTS)) $(HOST_JOBS)

test-host:
	$(Q)$(call prepare,test)
	+$(Q)$(REMAKE) host-programs
	$(Q)$(RUN_JOBS) $(HOST_JOBS)

STRESS_TESTS = $(shell cd selftests && find stress -name '*.sh' -perm -u+x)

test-debug: override KERNEL := debug
test-debug:
	$(Q)$(call prepare,test)
	$(Q)$(MAKE) -s guests KERNEL=debug KDIR=
	$(Q)TIMEOUT=$${TIMEOUT:-7200} $(RUN_JOBS) $(call guest_jobs,$(STRESS_TESTS) $(GUEST_TESTS))

test-long:
	$(Q)$(call prepare,test)
	$(Q)$(MAKE) -s guests
	$(Q)TIMEOUT=$${TIMEOUT:-3600} $(RUN_JOBS) \
		$(call guest_jobs,$(patsubst selftests/%,%,$(wildcard selftests/long/*.sh)))

test-release:
	$(Q)$(call prepare,test deb)
	+$(Q)$(REMAKE) $(KSELFTEST)
	$(Q)TIMEOUT=$${TIMEOUT:-7200} $(RUN_JOBS) \
		$(addprefix host:,$(call chosen,$(wildcard selftests/release/*.sh)))

# Chromium, DevTools' trace engine and the OTLP schema, which are too large for "make test".
test-readers:
	$(Q)$(call prepare,test readers)
	+$(Q)$(REMAKE) user $(KSELFTEST)
	$(Q)$(RUN_JOBS) host:selftests/readers/readers.sh

DIAGNOSES = $(shell cd selftests && find diagnoses -name '*.sh' -perm -u+x)

# Under --icount the clock of an idle guest races ahead, and its timeout with it.
test-guide:
	$(Q)$(call prepare,test guide)
	$(Q)$(MAKE) -s guests KERNEL=$(or $(KERNEL),6.12)
	$(Q)servers=$$(selftests/vm/kernel servers) && ln -sfn "$$servers" $(B)/servers
	$(Q)TIMEOUT=$${TIMEOUT:-14400} $(RUN_JOBS) \
		$(addprefix $(lastword $(KERNELS)):,$(call chosen,$(DIAGNOSES)))

demo:
	$(Q)$(call prepare)
	$(Q)B=$(B) selftests/vm/run -k $(lastword $(KERNELS)) -- selftests/vm/demo

lint:
	$(Q)$(call prepare,test lint)
	+$(Q)$(REMAKE) $(KSELFTEST)
	$(Q)B=$(B) selftests/vm/lint '$(CHECKS)' $(SOURCE_FLAGS) -Ictl

BENCH_PROGRAMS := $(patsubst selftests/%.c,$(B)/%,$(wildcard selftests/bench/*.c))

$(BENCH_PROGRAMS): $(B)/%: $(B)/obj/selftests/%.o $(LIBRARY)
	$(Q)$(call say,LD,$@) $(LINK) -o $@ $^ -luring

bench:
	$(Q)$(call prepare,test bench)
	+$(Q)$(REMAKE) $(BENCH_PROGRAMS)
	$(Q)B=$(B) selftests/bench/run $(lastword $(KERNELS))

# CMD reaches the guest's shell as typed: make expands nothing in it.
unexport CMD
vm: export IOSPAN_CMD := $(value CMD)
vm:
	$(Q)$(call prepare)
	$(Q)B=$(B) selftests/vm/run $(VMFLAGS) -k $(lastword $(KERNELS)) $${IOSPAN_CMD:+-- "$$IOSPAN_CMD"}

.PHONY: selftests host-programs guests check test test-host test-long test-debug test-release
.PHONY: test-readers test-guide install-selftests demo lint bench vm
