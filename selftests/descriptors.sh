#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
#
# The hooks see a call before the kernel has checked its descriptor.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"

# Anyone may open a node with O_PATH, which leaves the device unopened.
case_device_paths() {
	traced -- "${nobody[@]}" python3 - /dev/vd? /dev/nvme0n1 <<-'PYTHON'
	import errno, os, sys

	for node in sys.argv[1:]:
	    fd = os.open(node, os.O_PATH)
	    for call in lambda: os.write(fd, b"x"), lambda: os.fsync(fd):
	        try:
	            sys.exit(f"{node}: returned {call()}")
	        except OSError as error:
	            assert error.errno == errno.EBADF
	PYTHON
	check "$OUT" "they are no requests" 'requests | map(select(.path | startswith("/dev/"))) | is([])'
}

# A node of every type in /mnt, open to anyone, with a tmpfs and an overlay.
nodes() {
	local disk

	filesystem /dev/vda
	need overlay
	mkdir -m 777 /mnt/{memory,overlay,lower,upper,work}
	fill /mnt/source 1
	install -m 666 /mnt/source /mnt/lower/file
	attach /mnt/memory -t tmpfs none
	attach /mnt/overlay -t overlay -o lowerdir=/mnt/lower,upperdir=/mnt/upper,workdir=/mnt/work none
	read -ra disk < <(stat -c '%Hr %Lr' /dev/vdb)
	mknod -m 666 /mnt/block b "${disk[@]}"
	mknod -m 666 /mnt/character c 1 3
	mkfifo -m 666 /mnt/fifo
	ln -s file /mnt/symlink
	python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("/mnt/socket")'
	cp "$LIB/everyfd" /mnt
	chmod 777 /mnt
}

# The truth goes through a pipe, so that printing it is no request.
everyfd() { (cd /mnt && traced -- "${nobody[@]}" ./everyfd "$1") | cat > $T/truth; }

# case_every_call FILESYSTEM MODE
case_every_call() {
	FS=$1
	nodes
	everyfd "$2"
	check "$OUT" --slurpfile truth $T/truth --arg fs "$FS" \
		"there are many" '$truth | length | at_least(250)' \
		"each is reported as it happened, and no other" '
			def facts: [.op, .interface // "", .path, .result];
			[$truth, (requests | sort_by(.start_ns))] | transpose[] |
			.[0] as $true | [$true.kind, (.[1] | facts)] | is([$true.kind, ($true | facts)])' \
		"on its device" 'requests[] | select(.path == "/mnt/block" or .path == "/mnt/file") |
			[.device, .filesystem] as $got | .path as $path | $got |
			is(if $path == "/mnt/file" then ["vda", $fs] else ["vdb", "bdev"] end)' \
		"a negative offset is no place" 'writes | map(select(.interface == null and
			.path == "/mnt/memory/file"))[3] | [.error, .offset] | is(["EINVAL", null])' \
		"none is lost" 'summary.losses.requests // 0 | is(0)'
	iospan inflight --json --session idle > $T/inflight
	[ ! -s $T/inflight ] || fail "still in flight: $(< $T/inflight)"
}

case_raced() {
	nodes
	everyfd raced
	query "$OUT" '{writes: writes | length, losses: summary.losses}'
	check "$OUT" --slurpfile truth $T/truth \
		"some are seen" 'writes | length | at_least(1)' \
		"each went where it is said to" '(reduce $truth[] as $place ({}; .[$place] = true)) as $places |
			writes | map("\(.path)@\(.offset)" | select($places[.] | not)) | is([])' \
		"and none failed" 'requests | map(select(.result < 0)) | is([])'
}

# case_strayed MODE: the data goes elsewhere than the descriptor led when the call began.
case_strayed() {
	[ -e /proc/sys/vm/unprivileged_userfaultfd ] || skip "this kernel has no userfaultfd"
	tune /proc/sys/vm/unprivileged_userfaultfd 1
	nodes
	everyfd "$1"
	same "bytes in the first file" "$(stat -c %s /mnt/first)" 0
	check "$OUT" "nothing is said of that" 'requests | is([])' \
		"and the call is counted" 'summary.losses.requests | is(1)'
}

# An inode's memory soon serves another, here on another filesystem.
case_reused_inodes() {
	local round disk

	filesystem /dev/vda
	filesystem /dev/vdb '' $T/other
	named reuse --op write --comm burst
	for round in {1..4}; do
		for disk in /mnt $T/other; do
			burst "$disk/$round" 1
			rm "$disk/$round"
		done
	done
	retained --session reuse
	check "$OUT" "each has its own device" 'writes | sort_by(.start_ns) | map(.device) |
		is([range(4) | "vda", "vdb"])'
}

keep_hooks_attached
run_cases device_paths 'every_call ext4 all' 'every_call ext4 alone' 'every_call xfs all' \
	'every_call btrfs all' raced 'strayed replaced' 'strayed restored' reused_inodes
