#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Never early: whatever iospan calls durable survives a power cut.  lib/churn works over
# dm-log-writes and notes what iospan says at each cut; the log is then replayed to that cut,
# and lib/audit reads the result.
#
# shellcheck disable=SC2016

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"

LOG=/dev/vdb
MIB=320

# The starting image, in $T/image and on /dev/vda.
make_image() {
	truncate -s ${MIB}M "$T/image"
	losetup /dev/loop0 "$T/image"
	filesystem /dev/loop0
	touch /mnt/{0..3}
	umount /mnt
	losetup -d /dev/loop0
	fallocate -d "$T/image"
	blkdiscard -f /dev/vda 2> /dev/null
	dd if="$T/image" of=/dev/vda bs=64k conv=sparse,fsync status=none
}

# record SEED CUTS
record() {
	mapped_disk logged "0 $((MIB * 2048)) log-writes /dev/vda $LOG"
	flush_after 100 50
	mount_fs /dev/mapper/logged "$([ "$FS" = xfs ] || echo commit=1)"
	session --slower 0 --path /mnt --op write
	mkdir "$T/cuts"
	"$LIB/churn" "$1" "$2" logged "$T/cuts"
	umount /mnt
	# Destroying the target is what waits for its log to be complete.
	mapped_disk logged '0 8 error'
}

# audit CUTS: a line for each cut that can be judged.
audit() {
	local from=- cut barriers

	for ((cut = 0; cut < $1; cut++)); do
		"$LIB/replay" $LOG "$T/image" "$from" before$cut > /dev/null
		barriers=$("$LIB/replay" $LOG "$T/image" before$cut after$cut)
		from=after$cut
		[ "$barriers" = 0 ] || continue
		cp --sparse=always "$T/image" "$T/crashed"
		attach /mnt -t "$FS" -o loop "$T/crashed"
		"$LIB/audit" "$T/cuts/$cut"
		umount /mnt
	done
}

# cuts FILESYSTEM SEED COUNT: a few more are made, for those that a flush spoils.
case_cuts() {
	local made=$(($3 + $3 / 5 + 2))

	FS=$1
	need loop dm-log-writes
	make_image
	record "$2" $made
	audit $made > "$OUT"

	query "$OUT" '"\(length) cuts: \(total(.[].durable.all)) claims of durable, " +
		"\(total(.[].background)) with no sync; \(total(.[].written.missing)) written and lost"'
	check "$OUT" --arg fs "$FS" --argjson wanted "$3" \
		'enough cuts' 'length | at_least($wanted)' \
		'nothing durable is missing' '.[].durable.missing | is(0)' \
		'much was called durable' 'last.durable.all | at_least(30)' \
		'nothing is unknown or failed' '.[] | .unknown.all + .failed.all | is(0)' \
		'counting written as durable would be wrong' 'total(.[].written.missing) | at_least(1)' \
		'background commits are among them' '$fs != "ext4" or any(.[]; .background > 0)'
}

cases=('cuts '{ext4,xfs,btrfs}' 1 10')
! is_long_run || cases=('cuts '{ext4,xfs,btrfs}' '{2..11}' 30')
keep_hooks_attached
run_cases "${cases[@]}"
