# SPDX-License-Identifier: GPL-2.0
#
# Everything is built under $(B).  "make help" lists the targets.

VERSION	:= 0.1.0
B	?= build

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
MAKEFLAGS += --no-builtin-rules --no-print-directory

# V=1 shows the commands.
ifneq ($(V),1)
Q := @
endif
say = $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-7s %s\n' '$1' '$2';) mkdir -p $(@D);
find = $(sort $(if $(wildcard $1),$(shell find $1 -name '$2')))

include mk/user.mk
include mk/module.mk
include mk/test.mk

all: user $(if $(wildcard $(or $(KDIR),$(RUNNING_KDIR))/Makefile),modules)

clean:
	rm -rf $(B)

help:
	@echo 'make                   library, CLI, and the module if there are kernel headers'
	@echo 'make modules           $(B)/iospan.ko'
	@echo 'make vm [CMD=...]      a guest with iospan installed'
	@echo 'make test-host         the tests that need no guest'
	@echo
	@echo 'KERNEL=6.1|6.12 picks a Debian kernel, KDIR=DIR your own build.'

.PHONY: all clean help
