# SPDX-License-Identifier: GPL-2.0
#
# A kselftest collection.  In a kernel tree, as tools/testing/selftests/iospan, it
# builds against the installed library; iospan's own Makefile overrides these three.

KSELFTEST ?= ..
IOSPAN_CFLAGS ?= $(shell pkg-config --cflags libiospan)
IOSPAN_LIBS ?= $(shell pkg-config --libs libiospan)

CFLAGS += -O2 -g -Wall -Wextra -Wno-unused-parameter -pthread -I. -isystem $(KSELFTEST) $(IOSPAN_CFLAGS)
LDLIBS += -Wl,--as-needed $(IOSPAN_LIBS) -luring -laio -lm

TEST_PROGS := $(wildcard *.sh)
TEST_GEN_PROGS := $(basename $(wildcard *.c))
TEST_FILES := $(wildcard diagnoses lib long scenarios stress)
TEST_GEN_FILES := lib
LOCAL_HDRS := $(wildcard *.h lib/*.h stress/*.h)

include $(KSELFTEST)/lib.mk

# lib/NAME32.c is a 32-bit caller, which only x86 can run here.
HELPER_SRCS := $(wildcard lib/*.c stress/*.c)
ifeq ($(filter x86_64%,$(shell $(CC) -dumpmachine)),)
HELPER_SRCS := $(filter-out %32.c,$(HELPER_SRCS))
endif
HELPERS := $(addprefix $(OUTPUT)/lib/,$(notdir $(HELPER_SRCS:.c=)))

# The kernel's own selftests that write files, for outside.sh.
OUTSIDE := $(wildcard $(addprefix $(KSELFTEST)/,cachestat/test_cachestat.c memfd/memfd_test.c \
	mincore/mincore_selftest.c))
HELPERS += $(addprefix $(OUTPUT)/lib/outside/,$(notdir $(OUTSIDE:.c=)))
vpath %.c $(dir $(OUTSIDE))

$(OUTPUT)/lib: $(HELPERS)
	$(Q)mkdir -p $@

$(OUTPUT)/lib/%32: lib/%32.c
	$(call msg,CC,,$@)
	$(Q)mkdir -p $(@D) && $(CC) -m32 -O2 -Wall -Wextra -static -nostdlib -ffreestanding \
		-fno-pie -no-pie -fno-stack-protector $< -o $@

define link_helper
	$(call msg,CC,,$@)
	$(Q)mkdir -p $(@D) && $(LINK.c) $< $(LDLIBS) -o $@
endef

$(OUTPUT)/lib/%: lib/%.c $(LOCAL_HDRS)
	$(link_helper)

$(OUTPUT)/lib/%: stress/%.c $(LOCAL_HDRS)
	$(link_helper)

# The C library's headers may be older than what these test.
$(OUTPUT)/lib/outside/%: %.c
	$(call msg,CC,,$@)
	$(Q)mkdir -p $(@D) && $(CC) -w -D_GNU_SOURCE -D__NR_cachestat=451 -DMFD_EXEC=0x10U \
		-I$(KSELFTEST)/../../include/uapi $< $(wildcard $(<D)/common.c) -o $@

# The sources of the helpers share their directory, which lib.mk would remove whole.
override define CLEAN
	$(RM) $(TEST_GEN_PROGS) $(HELPERS)
endef
