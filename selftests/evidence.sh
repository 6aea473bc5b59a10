#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "durable" and "discarded" need evidence, and come when there is some.  The truth is what a
# copy of the disk holds, or the disk's own counters.
#
# shellcheck disable=SC2016

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/edits.sh
. "$LIB/edits.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"

push=('sync_range -w 0 0' 'sync_range -a 0 0')

faulty_disk() {
	need dm-mod
	"$LIB/bad-block" "$1"
	defer dmsetup remove --retry faulty
}

# cut_power DEVICE: /mnt, on /dev/mapper/disk, keeps only what has reached DEVICE.
cut_power() {
	mapped_disk disk '0 1048576 error' --nolockfs
	umount /mnt
	mapped_disk disk "0 1048576 linear $1 0"
	mount_fs /dev/mapper/disk
}

# bad_block FILESYSTEM sync|push: one bad block can take its whole extent along, though the
# other bios succeed, and so do a second fsync and the next commit.
case_bad_block() {
	local first

	FS=$1
	faulty_disk /dev/vda
	commit_every 1
	filesystem /dev/mapper/faulty "$COMMIT"
	first=$(xfs_io -fc 'falloc 0 8m' -c fsync -c 'fiemap 4m 4k' /mnt/file |
		awk -F '[][.: ]+' 'NR == 2 { print $4 + 8192 - $2 }')
	"$LIB/bad-block" /dev/vda "$first"
	traced --linger 8s --path /mnt -- "$LIB/scattered" /mnt/file "$2" > "$T/results"
	[ "$2" = push ] || same 'the first sync' "$(head -1 "$T/results")" 5
	# btrfs may meet the same error again, as it finishes the extent.
	[[ $2 = push || $FS = btrfs ]] || same 'the second' "$(tail -1 "$T/results")" 0
	"$LIB/bad-block" /dev/vda
	umount /mnt
	mount_fs /dev/mapper/faulty
	"$LIB/scattered" /mnt/file check > "$T/gone"
	echo "$(wc -l < "$T/gone") of 128 writes are gone"
	check "$OUT" --slurpfile gone "$T/gone" 'all are seen' 'writes | length | is(128)' \
		'what is gone is not durable' 'writes[] | select(.offset | IN($gone[])).durability.state |
			holds(IN("failed", "unknown"); "failed or unknown")'

	edit 'pwrite 0 4k' fsync
	expect durable
}

# written_again FILESYSTEM STATE: the error is reported, and the program writes its data again.
case_written_again() {
	FS=$1
	faulty_disk /dev/vda
	quiet_filesystem /dev/mapper/faulty
	fill /mnt/file 1
	"$LIB/bad-block" /dev/vda "$(xfs_io -c fiemap /mnt/file | awk -F '[][.: ]+' 'NR == 2 { print $4 }')"
	traced --path /mnt -- sh -c 'xfs_io -c "pwrite -q 0 4k" -c fsync /mnt/file 2> /dev/null
		"$0" /dev/vda; xfs_io -c "pwrite -q 0 4k" -c fsync /mnt/file' "$LIB/bad-block"
	expect "failed $2"
}

# After a failed write to a preallocated block, ext4 may never mark that block as written.
case_rewritten_in_vain() {
	local survived

	faulty_disk /dev/vda
	quiet_filesystem /dev/mapper/faulty
	"$LIB/bad-block" /dev/vda "$(xfs_io -fc 'falloc 0 4k' -c fsync -c fiemap /mnt/file |
		awk -F '[][.: ]+' 'NR == 2 { print $4 }')"
	xfs_io -c 'pwrite -q 0 4k' -c fsync /mnt/file 2> /dev/null && fail 'no error'
	"$LIB/bad-block" /dev/vda
	edit 'pwrite -S 7 0 4k' fsync 'pwrite 4k 4k' fsync
	umount /mnt
	mount_fs /dev/mapper/faulty
	survived=$(od -An -tu1 -N 1 /mnt/file | xargs)
	echo "the first block begins with $survived"
	expect 'unknown durable'
}

# appended_after_error [MKFS_FEATURE]: without no-holes, btrfs's size on disk stops at a failed write.
case_appended_after_error() {
	local state=durable

	FS=btrfs
	flush_after 60000 60000
	mapped_disk disk '0 1048576 linear /dev/vda 0'
	format /dev/mapper/disk ${1:+-O "$1"}
	mount_fs /dev/mapper/disk commit=300
	fill /mnt/file 1
	xfs_io -c 'pwrite -q 1m 4k' /mnt/file
	mapped_disk disk '0 1048576 error' --nolockfs
	xfs_io "${push[@]/#/-c}" /mnt/file || :
	mapped_disk disk '0 1048576 linear /dev/vda 0' --nolockfs
	xfs_io -c fsync /mnt/file || :
	edit 'pwrite 1028k 4k' fsync
	umount /mnt
	mount_fs /dev/mapper/disk
	(($(stat -c %s /mnt/file) == 1032 << 10)) || state=unknown
	same 'the truth' $state "$([ -n "${1:-}" ] && echo unknown || echo durable)"
	expect $state
}

# A cache that could not be flushed may have dropped its data, whatever the next flush says.
case_failed_flush() {
	mapped_disk disk '0 1048576 linear /dev/vda 0'
	traced --op write --comm dd -- sh -ec '
		dd if=/dev/zero of=/dev/mapper/disk bs=4k count=1 oflag=direct status=none
		dmsetup reload disk --table "0 1048576 flakey /dev/vda 0 0 600 1 error_writes"
		dmsetup resume disk
		! sync /dev/mapper/disk 2> /dev/null
		dmsetup reload disk --table "0 1048576 linear /dev/vda 0"
		dmsetup resume disk
		sync /dev/mapper/disk'
	expect unknown
}

# reached_by STEP OFFSET: only STEP's transaction, which is not committed, lets a write in place at
# OFFSET be read.  The disk has no cache, so nothing else is missing.
case_reached_by() {
	local -A commands=([falloc]='falloc 0 12k' [truncate]='truncate 12k' [fzero]='fzero 9k 3k'
			   [finsert]='finsert 0 4k' [fcollapse]='fcollapse 0 4k')

	null_disk 0
	mapped_disk disk '0 1048576 linear /dev/nullb0 0'
	quiet_filesystem /dev/mapper/disk
	edit 'pwrite -S 1 0 8300' fsync "${commands[$1]}" "pwrite -S 2 $2 8" "${push[@]}"
	cut_power /dev/nullb0
	[ "$(od -An -tu1 -j "$2" -N 1 /mnt/file 2> /dev/null | xargs)" != 2 ] ||
		fail "the write survived, so this shows nothing"
	check "$OUT" 'it waits for the commit' 'writes | max_by(.start_ns).durability.state | is("written")'
}

# held_by_size FILESYSTEM: the second write is written and committed while the first, which the
# size on disk waits for, stays dirty.  Then that is written too.
case_held_by_size() {
	local steps=('pwrite 0 4k' 'pwrite -S 2 4k 4k' 'sync_range -w 4k 4k' 'sync_range -a 4k 4k')

	FS=$1
	flush_after 60000 60000
	if [ "$FS" = btrfs ]; then
		format /dev/vda -O ^no-holes
	else
		format /dev/vda
		steps=('pwrite 1m 4k' 'pwrite -S 2 200 8' 'sync_range -w 0 4k' 'sync_range -a 0 4k')
	fi
	mount_fs /dev/vda commit=1
	[ "$FS" = btrfs ] || xfs_io -fc 'pwrite -q 0 100' -c fsync /mnt/file
	session --slower 0 --path /mnt
	xfs_io -f "${steps[@]/#/-c}" /mnt/file > /dev/null
	pause 3
	sync /dev/vda
	retained
	expect 'dirty written'
	xfs_io "${push[@]/#/-c}" /mnt/file
	await '[ "$(iospan stat --json | jq ".durability.bytes | .dirty + .written")" = 0 ]'
	retained
	expect 'durable durable'
}

# compressed [nobarrier]: no bio shows which disk the data went to.
case_compressed() {
	local flushes state=durable

	FS=btrfs
	cached_disk
	quiet_filesystem /dev/sda "compress-force=zstd${1:+,$1}"
	flushes=$(awk '{ print $16 }' /sys/block/sda/stat)
	edit 'pwrite -b 128k 0 256k' fsync
	[ "$(awk '{ print $16 }' /sys/block/sda/stat)" != "$flushes" ] || state=written
	same 'whether the disk was flushed' $state "$([ -n "${1:-}" ] && echo written || echo durable)"
	expect "$state $state" 'their I/O is unknown' 'writes[].durability.link | is("inferred")'
}

# Its fsync succeeds and does nothing.
case_volatile_overlay() {
	need overlay
	null_disk 0
	flush_after 60000 60000
	FS=f2fs filesystem /dev/nullb0 '' "$T/layers"
	mkdir "$T"/layers/{lower,upper,work}
	attach /mnt -t overlay overlay \
		-o "volatile,lowerdir=$T/layers/lower,upperdir=$T/layers/upper,workdir=$T/layers/work"
	edit 'pwrite 0 4k' fsync
	expect dirty
}

# unsynced FILESYSTEM append|overwrite|direct [MOUNT_OPTIONS]: the filesystem's own commit proves it.
case_unsynced() {
	local flags=()

	FS=$1
	null_disk 0
	mapped_disk disk '0 1048576 linear /dev/nullb0 0'
	commit_every 3
	filesystem /dev/mapper/disk "$COMMIT${3:+,$3}"
	[ "$2" = append ] || fill /mnt/file 1
	[ "$2" != direct ] || flags=(-d)
	flush_often 1
	session --slower 0 --path /mnt
	xfs_io -f "${flags[@]}" -c 'pwrite -q -S 7 -b 256k 0 1m' /mnt/file
	await '[ "$(iospan stat --json | jq ".durability.bytes | .dirty + .written")" = 0 ]'
	retained
	cut_power /dev/nullb0
	same 'what survived' "$(od -An -tu1 -w1 /mnt/file | xargs)/$(stat -c %s /mnt/file)" '7 */1048576'
	expect 'durable durable durable durable' 'within two commit intervals of its writeback' \
		'writes[].durability | .durable_ns - .written_ns | at_most(6e9)'
}

# The log has fallen idle by the time that the overwrite is written, so no commit follows.
case_idle_log() {
	FS=xfs
	null_disk 0
	commit_every 1
	quiet_filesystem /dev/nullb0
	fill /mnt/file 1
	session --slower 0 --path /mnt
	xfs_io -c 'pwrite -q 0 4k' /mnt/file
	pause 5
	xfs_io "${push[@]/#/-c}" /mnt/file
	await '[ "$(iospan stat --json | jq ".durability.bytes.durable")" = 4096 ]'
}

# removed FILESYSTEM HOW: of four dirty writes, the second goes.
case_removed() {
	local -A commands=([collapse]='fcollapse 64k 64k' [zero]='fzero 64k 64k'
			   [reflink]='reflink -q /mnt/source 0 64k 64k')

	FS=$1
	quiet_filesystem /dev/vda
	fill /mnt/source 1
	# An earlier call on the same file must leave nothing behind.
	edit 'fpunch 1m 4k' 'pwrite -b 64k 0 256k' "${commands[$2]}" fsync
	expect 'durable discarded durable durable' 'nothing is lost' 'summary.losses | is({})'
}

# punched FILESYSTEM: holes that begin and end inside blocks.
case_punched() {
	FS=$1
	quiet_filesystem /dev/vda
	fill /mnt/file 1
	edit 'pwrite -b 10000 1000 10000' 'fpunch 1000 10000' 'pwrite 65636 100' 'fpunch 65586 500' \
		'pwrite 131172 100' 'fzero 131172 50' fsync
	expect 'discarded discarded durable'
}

# xfs drops these from the cache, and they stay in the file.
case_not_removed() {
	FS=xfs
	quiet_filesystem /dev/vda
	xfs_io -fc 'pwrite -q 0 64k' -c fsync /mnt/source
	edit 'pwrite -b 64k 0 64k' 'dedupe -q /mnt/source 0 0 64k' 'pwrite 64k 100' \
		'reflink -q /mnt/source 0 128k 64k' fsync
	expect 'durable durable'
}

# The shift moves the data on, so the hole at its first offset removes none of it.
case_shifted_then_punched() {
	quiet_filesystem /dev/vda
	edit 'pwrite 0 4k' 'finsert 0 4k' 'fpunch 0 4k' fsync
	expect durable
}

# paced COUNT:PAUSE_MS...: bursts of 4 KiB writes and then a sync.  The module's own
# percentiles agree with the writes.
case_paced() {
	quiet_filesystem /dev/vda
	session --slower 0 --path /mnt
	"$LIB/paced" /mnt/file "$@"
	iospan stat --json -o "$T/stat"
	retained
	check "$OUT" --slurpfile stat "$T/stat" 'each within a quarter, or 3 ms' '
		[writes[].durability.durable_ns] | sort as $all | (50, 90, 99) as $p |
		$all[$all | length * $p / 100 | ceil - 1] as $truth |
		$stat[0].durability.percentiles_ns["p\($p)"] | within(25 + 3e8 / $truth; $truth)'
}

cases=('bad_block '{ext4,xfs,btrfs}' sync' 'bad_block btrfs push'
       'written_again '{'ext4 unknown','xfs durable'} rewritten_in_vain
       appended_after_error 'appended_after_error ^no-holes' 'punched btrfs' failed_flush
       'reached_by '{falloc,truncate,fzero}' 8400' 'reached_by '{finsert,fcollapse}' 4096'
       'held_by_size '{ext4,btrfs} compressed 'compressed nobarrier' volatile_overlay
       'unsynced '{xfs,btrfs}' append' 'unsynced xfs direct' idle_log
       'removed '{ext4,xfs}' collapse' 'removed '{xfs,btrfs}' reflink' not_removed
       shifted_then_punched 'paced 1:3000 60:300' 'paced 20:1000 100:1000 300:300')
! is_long_run ||
	cases+=('bad_block '{ext4,xfs}' push' 'unsynced ext4 '{append,overwrite,direct}
		'unsynced '{xfs,btrfs}' overwrite' 'unsynced btrfs '{direct,'append compress-force'}
		'removed '{ext4,xfs,btrfs}' zero' 'punched '{ext4,xfs})
keep_hooks_attached
run_cases "${cases[@]}"
