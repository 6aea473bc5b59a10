# SPDX-License-Identifier: GPL-2.0
#
# libiospan, the CLI and the examples.

PKG_CONFIG ?= pkg-config
CFLAGS	?= -O2 -g

SONAME	:= libiospan.so.1
LIB_PKGS := libnl-genl-3.0 libmnl libkmod libzstd libtraceevent libtracefs
CTL_PKGS := smartcols json-c ncursesw libmicrohttpd libtraceevent libtracefs

LIB_SRCS := $(call find,lib,*.c)
CTL_SRCS := $(call find,ctl,*.c)
EXAMPLE_SRCS := $(wildcard examples/*.c)

LIB_OBJS := $(LIB_SRCS:%.c=$(B)/obj/%.o)
CTL_OBJS := $(CTL_SRCS:%.c=$(B)/obj/%.o)
EXAMPLES := $(EXAMPLE_SRCS:%.c=$(B)/%)
LIBRARY	:= $(if $(LIB_SRCS),$(B)/libiospan.so)

# Asked on first use, since "make test" may have yet to install the packages.
PKG_CFLAGS = $(eval PKG_CFLAGS := $(patsubst -I%,-isystem %,$(filter -I%, \
	$(shell $(PKG_CONFIG) --cflags $(LIB_PKGS) $(CTL_PKGS)))))$(PKG_CFLAGS)
LIB_LIBS = $(shell $(PKG_CONFIG) --libs $(LIB_PKGS)) -lm
CTL_LIBS = $(shell $(PKG_CONFIG) --libs $(CTL_PKGS)) -lm

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes -Wstrict-prototypes
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DIOSPAN_VERSION='"$(VERSION)"' \
	-Ilib -Ikmod/uapi $(PKG_CFLAGS) $(WARNINGS)
COMPILE	= $(CC) $(SOURCE_FLAGS) $(CPPFLAGS) $(CFLAGS) -pthread -MMD -MP
LINK	= $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--as-needed

user: $(LIBRARY) $(if $(CTL_SRCS),$(B)/iospan) $(EXAMPLES)

$(B)/obj/lib/%.o: lib/%.c
	$(Q)$(call say,CC,$<) $(COMPILE) -fPIC -fvisibility=hidden -c -o $@ $<

$(B)/obj/%.o: %.c
	$(Q)$(call say,CC,$<) $(COMPILE) -Ictl -c -o $@ $<

# A file that a source embeds with .incbin lies beside it; the compiler does not list it.
$(foreach src,$(if $(CTL_SRCS),$(shell grep -l incbin $(CTL_SRCS))),$(eval \
	$(src:%.c=$(B)/obj/%.o): $(filter %.html %.css %.js,$(call find,$(dir $(src)),*.*))))

$(B)/$(SONAME): $(LIB_OBJS) lib/libiospan.map
	$(Q)$(call say,LD,$@) $(LINK) -shared -Wl,-soname,$(SONAME),-z,defs \
		-Wl,--version-script,lib/libiospan.map -o $@ $(LIB_OBJS) $(LIB_LIBS)

$(B)/libiospan.so: $(B)/$(SONAME)
	$(Q)ln -sf $(SONAME) $@

$(B)/iospan: $(CTL_OBJS) $(LIBRARY)
	$(Q)$(call say,LD,$@) $(LINK) -Wl,-rpath,'$$ORIGIN' -o $@ $^ $(CTL_LIBS)

$(EXAMPLES): $(B)/%: $(B)/obj/%.o $(LIBRARY)
	$(Q)$(call say,LD,$@) $(LINK) -Wl,-rpath,'$$ORIGIN/..' -o $@ $^

-include $(call find,$(B)/obj,*.d)

.PHONY: user
