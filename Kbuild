# SPDX-License-Identifier: GPL-2.0

obj-m := iospan.o

# A folder uses only those above it.
base	:= clock counters event id loss memory model name trace
object	:= disk file filesystem journal phase process volume
block	:= cache contention discard io log loop service
blame	:= conclude divide note
durable	:= account carrier chunk data dirty extent file_data proof proof_event removal \
	   settle shrink size stages tracked writeback
call	:= descriptor lock request span stack target task wait
session	:= filter ios record retain ring session suspect totals worker
flow	:= aim async close commit exit hog inflight span_stack submit switch sync \
	   syscall throttle
hooks	:= async block cache methods sched syscall
control	:= attach control engine symbol
netlink	:= control family query records reply requests risk rows span status totals

# Each has its table in kmod/hooks/fs/NAME.c, as iospan_NAME_layer.
filesystems := jbd2 ext4 xfs btrfs f2fs fat overlay remote tmpfs

folders := base object block blame durable call session flow hooks control netlink

iospan-y := kmod/main.o $(foreach dir,$(folders),$($(dir):%=kmod/$(dir)/%.o)) \
	    $(filesystems:%=kmod/hooks/fs/%.o)

ccflags-y := -I$(src)/kmod -I$(src)/kmod/uapi -D'pr_fmt(fmt)="iospan: " fmt'
ccflags-y += -D'IOSPAN_FILESYSTEMS(layer)=$(foreach name,$(filesystems),layer($(name)))'
ccflags-$(if $(IOSPAN_DEBUG),y) += -DIOSPAN_DEBUG

# Hooks run inside ftrace and the scheduler: they must not be traced themselves.
ccflags-remove-y := $(CC_FLAGS_FTRACE)
