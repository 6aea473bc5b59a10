#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Suites that others wrote give the same results with iospan tracing everything as without.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"

STRESSORS=(aiol copy-file fallocate fpunch hdd iomix msync readahead seek sendfile splice sync-file)

# outcome NAME COMMAND...: its status, and the verdicts that it printed.
outcome() {
	local status=0

	"${@:2}" > $T/output 2>&1 || status=$?
	grep -aE '^(not )?ok |fail' $T/output | sed "s/^/$1: /" || :
	echo "$1: status $status"
}

suite_kernel() {
	local program

	for program in "$LIB"/outside/*; do
		outcome "${program##*/}" "$program"
	done
}

suite_stress_ng() {
	local name

	for name in "${STRESSORS[@]}"; do
		outcome "$name" stress-ng --quiet --verify --seed 1 "--$name" 1 "--$name-ops" 20 \
			--timeout 2 --{hdd,iomix,fallocate,sync-file,msync,readahead}-bytes=2m \
			--{seek,sendfile}-size=1m
	done
}

# What fio leaves in the file depends on nothing but its seed.
suite_fio() {
	local engine direct

	for engine in psync pvsync2 mmap libaio io_uring; do
		for direct in 0 1; do
			echo "[$engine-$direct]"$'\n'"ioengine=$engine"$'\n'"direct=$direct"$'\n'stonewall
		done
	done > $T/jobs
	outcome fio fio --size=512k --bs=4k --rw=randwrite --iodepth=4 --fsync=32 --thread --minimal \
		--verify=pattern --verify_pattern=%o --verify_state_save=0 $T/jobs
	cksum ./*
}

# in_fresh_directory NAME SUITE: its results go to $T/NAME.
in_fresh_directory() {
	mkdir "/mnt/$1"
	(cd "/mnt/$1" && "suite_$2") > "$T/$1"
}

# case_same SUITE FILESYSTEM
case_same() {
	[ "$1" != kernel ] || [ -d "$LIB/outside" ] || skip "the kernel's selftests were not built"
	FS=$2
	filesystem /dev/vda
	[ ! -d /sys/module/iospan ] || rmmod iospan
	in_fresh_directory without "$1"
	session --slower 0
	in_fresh_directory with "$1"

	grep status $T/with
	contains $T/without 'status 0'
	diff $T/without $T/with
	check <(iospan stat --json) "iospan was watching" '.[0].requests | at_least(10)'
}

run_cases 'same kernel ext4' 'same stress_ng ext4' 'same fio '{ext4,xfs,btrfs}
