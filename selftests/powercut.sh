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

# make_image [MKFS_OPTION...]: the starting image, in $T/image and on /dev/vda.
make_image() {
	truncate -s ${MIB}M "$T/image"
	losetup /dev/loop0 "$T/image"
	format /dev/loop0 "$@"
	mount_fs /dev/loop0
	touch /mnt/{0..3}
	"$LIB/churn" source
	umount /mnt
	losetup -d /dev/loop0
	fallocate -d "$T/image"
	blkdiscard -f /dev/vda 2> /dev/null
	dd if="$T/image" of=/dev/vda bs=64k conv=sparse,fsync status=none
}

# record SEED CUTS MOUNT_OPTIONS [CHURN_OPTION...]: writes that fail never reach the log.
record() {
	mapped_disk logged "0 $((MIB * 2048)) log-writes /dev/vda $LOG"
	"$LIB/bad-block" /dev/mapper/logged
	defer eval '[ ! -e /dev/mapper/faulty ] || dmsetup remove --retry faulty'
	flush_after 100 50
	commit_every 1
	mount_fs /dev/mapper/faulty "$COMMIT${3:+${COMMIT:+,}$3}"
	session --slower 0 --path /mnt --op write
	mkdir "$T/cuts"
	"$LIB/churn" "${@:4}" "$1" "$2" "$T/cuts"
	umount /mnt
	dmsetup remove --retry faulty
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

# cuts FILESYSTEM VARIANT SEED COUNT: a few more are made, for those that a flush spoils.
case_cuts() {
	local made=$(($4 + $4 / 4 + 3)) mkfs=() mounting='' churn=()

	FS=$1
	case $2 in
	plain)		;;
	errors)		churn=(-e "$LIB/bad-block /dev/mapper/logged") ;;
	holes)		mkfs=(-O ^no-holes) ;;
	*)		mounting=$2
	esac
	[[ $mounting != *nobarrier* ]] || churn=(-f)
	need loop dm-log-writes
	make_image "${mkfs[@]}"
	record "$3" $made "$mounting" "${churn[@]}"
	audit $made > "$OUT"

	query "$OUT" '"\(length) cuts: \(total(.[].durable.all)) claims of durable, " +
		"\(total(.[].background)) with no sync; \(total(.[].written.missing)) written and lost"'
	check "$OUT" --arg variant "$2" --argjson wanted "$4" \
		'enough cuts' 'length | at_least($wanted)' \
		'nothing durable is missing' '.[].durable.missing | is(0)' \
		'much was called durable' 'last.durable.all | at_least(30)' \
		'only errors make any unknown or failed' 'if $variant == "errors"
			then last.failed.all | at_least(1) else .[] | .unknown.all + .failed.all | is(0) end' \
		'counting written as durable would be wrong' 'total(.[].written.missing) | at_least(1)' \
		'background commits are among them' 'total(.[].background) | at_least(1)'
}

# xfs always has barriers, and only btrfs compresses.
variants=({ext4,xfs,btrfs}' '{plain,errors} 'ext4 nobarrier' 'btrfs compress-force=zstd,nobarrier')
cases=()
! is_long_run || variants+=('btrfs '{holes,nobarrier,compress-force=zstd} 'ext4 data=writeback')
for variant in "${variants[@]}"; do
	if is_long_run; then
		cases+=("cuts $variant "{2..4}' 30')
	else
		cases+=("cuts $variant 1 7")
	fi
done
keep_hooks_attached
run_cases "${cases[@]}"
