# SPDX-License-Identifier: GPL-2.0
#
# iospan.ko.  Before 6.13 kbuild writes objects beside their sources, so each
# kernel gets a tree of links to kmod/ in a directory of its own.

RUNNING_KDIR := /lib/modules/$(shell uname -r)/build

ifneq ($(KDIR),)
MODULE_DIR := $(B)/kmod/$(subst /,_,$(abspath $(KDIR)))
KBUILD	= $(MAKE) -C $(KDIR)
else ifneq ($(KERNEL),)
MODULE_DIR := $(B)/kmod/$(KERNEL)
KBUILD	= kernel=$$(selftests/vm/kernel $(KERNEL)) && "$$kernel/kbuild"
else
MODULE_DIR := $(B)/kmod/$(shell uname -r)
KBUILD	= $(MAKE) -C $(RUNNING_KDIR)
endif

ifeq ($(KERNEL),debug)
IOSPAN_DEBUG ?= 1
endif

MODULE_SRCS := $(wildcard Kbuild) $(filter %.c %.h %/Kbuild %/Makefile, \
	$(filter-out %.mod.c,$(call find,kmod,*)))

# KBUILD_FLAGS is for kbuild's own options, such as W=1 C=2.
module-tree:
	$(Q)mkdir -p $(MODULE_DIR)
	$(Q)find $(MODULE_DIR) -xtype l -delete
	$(Q)tree=$(abspath $(MODULE_DIR)); for src in $(MODULE_SRCS); do \
		[ -L $$tree/$$src ] || { mkdir -p $$(dirname $$tree/$$src) && \
			ln -s $(CURDIR)/$$src $$tree/$$src; }; done
	+$(Q)$(KBUILD) M=$(abspath $(MODULE_DIR)) \
		$(if $(IOSPAN_DEBUG),IOSPAN_DEBUG=$(IOSPAN_DEBUG)) $(KBUILD_FLAGS) modules

modules: module-tree
	$(Q)cp $$(find $(MODULE_DIR) -name iospan.ko) $(B)/iospan.ko

modules_install: module-tree
	+$(Q)$(KBUILD) M=$(abspath $(MODULE_DIR)) INSTALL_MOD_PATH='$(DESTDIR)' modules_install

# For selftests/vm/run: spares each boot the seconds that kbuild takes to do nothing.
$(B)/guest/%/iospan.ko: $(MODULE_SRCS) $(B)/guest/%/kernel.stamp
	$(Q)$(MAKE) module-tree
	$(Q)cp $$(find $(MODULE_DIR) -name iospan.ko) $@

.PHONY: module-tree modules modules_install
