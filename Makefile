# SPDX-License-Identifier: GPL-2.0
#
# Everything is built under $(B).  "make help" lists the targets.

VERSION	:= 0.1.0
B	:= build

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
MAKEFLAGS += --no-builtin-rules --no-print-directory

# V=1 shows the commands.
ifneq ($(V),1)
Q := @
endif
say = $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-7s %s\n' '$1' '$2';) mkdir -p $(@D);
find = $(sort $(if $(wildcard $1),$(shell find $1 -name '$2')))

# libiospan, the CLI and the examples

PKG_CONFIG ?= pkg-config
CFLAGS	?= -O2 -g

# The second is lib/span alone, for programs that only mark spans.
LIB_NAMES := libiospan libiospan-span
LIB_PKGS := libnl-genl-3.0 libkmod mount libzstd libtraceevent libtracefs
CTL_PKGS := smartcols libzstd ncursesw libmicrohttpd libtraceevent libtracefs

LIB_SRCS := $(call find,lib,*.c)
CTL_SRCS := $(call find,ctl,*.c)
EXAMPLE_SRCS := $(wildcard examples/*.c)

LIB_OBJS := $(LIB_SRCS:%.c=$(B)/obj/%.o)
CTL_OBJS := $(CTL_SRCS:%.c=$(B)/obj/%.o)
EXAMPLES := $(EXAMPLE_SRCS:%.c=$(B)/%)
LIBRARY	:= $(B)/libiospan.so
SPAN_LIBRARY := $(B)/libiospan-span.so

# Asked on first use, since "make test" may have yet to install the packages.
PKG_CFLAGS = $(eval PKG_CFLAGS := $(patsubst -I%,-isystem %,$(filter -I%, \
	$(shell $(PKG_CONFIG) --cflags $(LIB_PKGS) $(CTL_PKGS)))))$(PKG_CFLAGS)
LIB_LIBS = $(shell $(PKG_CONFIG) --libs $(LIB_PKGS)) -lm
CTL_LIBS = $(shell $(PKG_CONFIG) --libs $(CTL_PKGS)) -lm

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes -Wstrict-prototypes
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DIOSPAN_VERSION='"$(VERSION)"' \
	-Ilib -Ikmod/uapi $(PKG_CFLAGS) $(WARNINGS)
# Dependencies name $(B) itself, since one directory may be spelt in several ways.
COMPILE	= $(CC) $(SOURCE_FLAGS) $(CPPFLAGS) $(CFLAGS) -pthread -MMD -MP -MT '$$(B)$(@:$(B)%=%)'
LINK	= $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--as-needed

user: $(LIBRARY) $(SPAN_LIBRARY) $(B)/iospan $(EXAMPLES)

$(B)/obj/lib/%.o: lib/%.c
	$(Q)$(call say,CC,$<) $(COMPILE) -fPIC -fvisibility=hidden -c -o $@ $<

$(B)/obj/%.o: %.c
	$(Q)$(call say,CC,$<) $(COMPILE) -Ictl -c -o $@ $<

# A file that a source embeds with .incbin lies beside it; the compiler does not list it.
$(foreach src,$(if $(CTL_SRCS),$(shell grep -l incbin $(CTL_SRCS))),$(eval \
	$(src:%.c=$(B)/obj/%.o): $(filter %.html %.css %.js,$(call find,$(dir $(src)),*.*))))

# link_library LIBS
link_library = $(call say,LD,$@) $(LINK) -shared -Wl,-soname,$(@F),-z,defs,--no-undefined-version \
	-Wl,--version-script,$(filter %.map,$^) -o $@ $(filter %.o,$^) $1

$(LIBRARY).1: $(LIB_OBJS) lib/libiospan.map
	$(Q)$(call link_library,$(LIB_LIBS))

$(SPAN_LIBRARY).1: $(filter $(B)/obj/lib/span/%,$(LIB_OBJS)) lib/libiospan-span.map
	$(Q)$(call link_library)

$(LIBRARY) $(SPAN_LIBRARY): %: %.1
	$(Q)ln -sf $(<F) $@

$(B)/iospan: $(CTL_OBJS) $(LIBRARY)
	$(Q)$(call say,LD,$@) $(LINK) -Wl,-rpath,'$$ORIGIN' -o $@ $^ $(CTL_LIBS)

# Each is left with the smaller library if that will do.
$(EXAMPLES): $(B)/%: $(B)/obj/%.o $(SPAN_LIBRARY) $(LIBRARY)
	$(Q)$(call say,LD,$@) $(LINK) -Wl,-rpath,'$$ORIGIN/..' -o $@ $^

-include $(call find,$(B)/obj,*.d)

include kmod/module.mk
include selftests/targets.mk

all: user $(if $(wildcard $(or $(KDIR),$(RUNNING_KDIR))/Makefile),modules)

# Installing

prefix	?= /usr/local
bindir	?= $(prefix)/bin
libdir	?= $(prefix)/lib
includedir ?= $(prefix)/include
datadir	?= $(prefix)/share
mandir	?= $(datadir)/man
docdir	?= $(datadir)/doc/iospan
unitdir	?= $(prefix)/lib/systemd/system

MAN_PAGES := $(patsubst Documentation/%.rst,$(B)/%,$(wildcard Documentation/man/*.[1-8].rst))
TEMPLATES := $(patsubst %.in,$(B)/install/%,$(LIB_NAMES:%=lib/%.pc.in) $(wildcard ctl/systemd/*.in))
MANUAL	:= $(wildcard README.md Documentation/*.rst)

$(MAN_PAGES): $(B)/%: Documentation/%.rst $(MANUAL)
	$(Q)$(call say,MAN,$@) rst2man --halt=warning $< $@

$(TEMPLATES): privatelibs = $(LIB_LIBS)
$(TEMPLATES): $(B)/install/%: %.in FORCE
	$(Q)mkdir -p $(@D) && sed $(foreach name,VERSION prefix bindir libdir includedir privatelibs, \
		-e 's|@$(name)@|$($(name))|') $< > $@

# Unlike $(B)/iospan, it does not look for the library beside itself.
$(B)/install/iospan: $(CTL_OBJS) $(LIBRARY)
	$(Q)$(call say,LD,$@) $(LINK) -o $@ $^ $(CTL_LIBS)

# SOURCE:DESTINATION
PROGRAM_FILES = $(B)/install/iospan:$(bindir)/iospan \
	$(foreach l,$(LIB_NAMES),$(B)/$l.so.1:$(libdir)/$l.so.1.0.0)
DATA_FILES = lib/iospan.h:$(includedir)/iospan.h \
	kmod/uapi/linux/iospan.h:$(includedir)/linux/iospan.h \
	Documentation/netlink/specs/iospan.yaml:$(datadir)/iospan/iospan.yaml \
	ctl/iospan.bash:$(datadir)/bash-completion/completions/iospan \
	$(foreach f,$(filter %.pc,$(TEMPLATES)),$f:$(libdir)/pkgconfig/$(notdir $f)) \
	$(foreach f,$(filter %.service,$(TEMPLATES)),$f:$(unitdir)/$(notdir $f)) \
	$(foreach f,$(call find,ctl,*rules.y*ml),$f:$(datadir)/iospan/$(notdir $f)) \
	$(foreach f,$(MAN_PAGES),$f:$(mandir)/man$(subst .,,$(suffix $f))/$(notdir $f)) \
	$(foreach f,$(MANUAL),$f:$(docdir)/$(notdir $f))
LINK_FILES = $(foreach l,$(LIB_NAMES),$l.so.1.0.0:$(libdir)/$l.so.1 $l.so.1:$(libdir)/$l.so)

from	= $(firstword $(subst :, ,$1))
to	= '$(DESTDIR)$(lastword $(subst :, ,$1))'
each	= set -e; $(foreach f,$2,$1 $(call from,$f) $(call to,$f);)

install: $(foreach f,$(PROGRAM_FILES) $(DATA_FILES),$(call from,$f))
	$(Q)$(call each,install -D -m 755,$(PROGRAM_FILES))
	$(Q)$(call each,install -D -m 644,$(DATA_FILES))
	$(Q)$(call each,ln -sf,$(LINK_FILES))
	$(Q)[ -n '$(DESTDIR)' ] || [ $$(id -u) != 0 ] || ldconfig

uninstall:
	$(Q)rm -f $(foreach f,$(PROGRAM_FILES) $(DATA_FILES) $(LINK_FILES),$(call to,$f))
	$(Q)rm -df $(call to,$(datadir)/iospan) $(call to,$(docdir))

TARBALL	:= $(B)/iospan-$(VERSION).tar.gz

dist:
	$(Q)mkdir -p $(B) && git archive --prefix=iospan-$(VERSION)/ -o $(TARBALL) HEAD
	@echo $(TARBALL)

deb: dist
	$(Q)selftests/vm/prepare build deb
	$(Q)rm -rf $(B)/deb && mkdir $(B)/deb && tar -xf $(TARBALL) -C $(B)/deb
	$(Q)cd $(B)/deb/iospan-$(VERSION) && MAKEFLAGS= dpkg-buildpackage --no-sign

clean:
	rm -rf $(B)

define HELP
make                    the library, the CLI, and the module if there are kernel headers
make modules            $(B)/iospan.ko;  modules_install installs it
make install            all but the module, under DESTDIR and prefix;  uninstall undoes it
make dist | deb         a tarball, or Debian packages, of the last commit
make demo               explain a real stall, in a guest
make vm [CMD=...]       a guest with iospan installed
make check              the host tests and a core set on one kernel, in five minutes
make test [TESTS=...]   the tests;  also test-host, -long, -debug, -guide, -readers and -release
make install-selftests  the kselftest collection, into INSTALL_PATH
make bench [ROWS=...]   overhead beside the peers
make lint               style and static checks

KERNEL=6.1|6.12|7|arm64|debug picks a kernel, and KDIR=DIR your own build.
endef

help:
	@: $(info $(HELP))

.PHONY: all user install uninstall dist deb clean help FORCE
