# SPDX-License-Identifier: GPL-2.0

obj-m := iospan.o

core	:= actor async batch blame clock control counters data descriptor dirty disk durability \
	   engine file filter inflight io journal ledger loss memory model name notice record removal request \
	   ring session size sleep span spare stack target task totals trace volume waiter window \
	   worker writeback
hooks	:= async attach block btrfs cache ext4 remote sched symbol syscall xfs
netlink	:= control family records reply requests risk span status totals

iospan-y := kmod/main.o $(core:%=kmod/core/%.o) $(hooks:%=kmod/hooks/%.o) \
	    $(netlink:%=kmod/netlink/%.o)

ccflags-y := -I$(src)/kmod -I$(src)/kmod/uapi -D'pr_fmt(fmt)="iospan: " fmt'
ccflags-$(if $(IOSPAN_DEBUG),y) += -DIOSPAN_DEBUG

# Hooks run inside ftrace and the scheduler: they must not be traced themselves.
ccflags-remove-y := $(CC_FLAGS_FTRACE)
