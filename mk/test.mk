# SPDX-License-Identifier: GPL-2.0
#
# Tests and guests.

KSELFTEST = $(B)/kselftest
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -O1

UNIT_TESTS := $(patsubst selftests/%.c,$(B)/%,$(wildcard selftests/unit/*.c))
HOST_TESTS := $(wildcard selftests/host/*.sh)

# The kernel's own test headers, runner and tools.
$(KSELFTEST):
	$(Q)mkdir -p $(B) && tools=$$(selftests/vm/kernel tools) && ln -sfn "$$tools" $(B)/linux
	$(Q)ln -sfn linux/tools/testing/selftests $@

$(B)/obj/asan/%.o: %.c | $(KSELFTEST)
	$(Q)$(call say,CC,$< (asan)) $(COMPILE) $(SANITIZE) -Ictl -isystem $(KSELFTEST) -c -o $@ $<

$(UNIT_TESTS): $(B)/%: $(B)/obj/asan/selftests/%.o $(LIB_SRCS:%.c=$(B)/obj/asan/%.o)
	$(Q)$(call say,LD,$@) $(LINK) $(SANITIZE) -o $@ $^ $(LIB_LIBS) $(CTL_LIBS)

test-host: user $(UNIT_TESTS) | $(KSELFTEST)
	$(Q)for test in $(UNIT_TESTS) $(HOST_TESTS); do \
		PATH=$(abspath $(B)):$$PATH KSELFTEST_DIR=$(abspath $(KSELFTEST)) $$test || exit; done

# CMD reaches the guest's shell as typed: make expands nothing in it.
unexport CMD
vm: export IOSPAN_CMD := $(value CMD)
vm:
	$(Q)selftests/vm/run $(VMFLAGS) -k $(or $(KDIR),$(KERNEL),6.12) $${IOSPAN_CMD:+-- "$$IOSPAN_CMD"}

.PHONY: test-host vm
