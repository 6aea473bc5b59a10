#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The durability clock: what becomes of each write, and when.  powercut.sh proves it never early.
#
# shellcheck disable=SC2016

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/edits.sh
. "$LIB/edits.sh"

# A claim and its test, for a run whose last call proves all the writes.
by_last_return=('durable by the last return' '(requests | max_by(.start_ns) | .start_ns + .latency_ns) as $last |
	writes[] | .start_ns + .durability.durable_ns | at_most($last)')

# synced FILESYSTEM STEP [STACK]: after an append, an overwrite and a partial page.
case_synced() {
	local node=/dev/vda

	FS=$1
	case ${3:-} in
	dm)	node=/dev/mapper/linear
		mapped_disk linear '0 1048576 linear /dev/vda 2048' ;;
	md)	node=/dev/md0
		mirror
	esac
	quiet_filesystem $node
	fill /mnt/file 1
	edit 'pwrite 0 4k' 'pwrite 1m 4k' 'pwrite 9000 100' "$2"
	expect 'durable durable durable' "${by_last_return[@]}" \
		'the sync started the writeback' 'syncs[0] as $sync |
			writes[].durability | [.trigger, .triggered_by.pid] | is(["sync", $sync.pid])' \
		'a sync has no such clock' 'syncs[] | has("durability") | not'
}

# dsync FILESYSTEM open|flag|direct
case_dsync() {
	FS=$1
	quiet_filesystem /dev/vda
	case $2 in
	open)	edit -s 'pwrite 0 8k' ;;
	flag)	edit 'pwrite -V 1 -D 0 8k' ;;
	direct)	edit -d 'pwrite -V 1 -D 0 8k'
	esac
	expect 'durable durable' 'within the call' \
		'writes[] | .latency_ns as $call | .durability.durable_ns | at_most($call)'
}

# A sync proves nothing of other files, or of writes that follow it.
case_not_covered() {
	FS=$1
	quiet_filesystem /dev/vda
	edit 'pwrite 0 4k' 'open -f /mnt/other' 'pwrite 0 4k' fsync 'pwrite 4k 4k'
	expect 'dirty durable dirty'
}

case_background_commit() {
	filesystem /dev/vda commit=1
	flush_often 1
	linger=20s edit 'pwrite 0 4k'
	expect durable 'by the flusher and jbd2' 'writes[].durability |
			[.trigger, .committer.comm] | is(["periodic", "jbd2/vda-8"])' \
		'in these stages' 'writes[].durability.stages | keys | holds(contains(["call", "cache.dirty",
			"device.write", "fs.journal.pending", "fs.journal.commit"]); "the whole path")'
}

# flush_interval SECONDS
case_flush_interval() {
	filesystem /dev/vda commit=1
	flush_often "$1"
	linger=20s edit 'pwrite 0 4k'
	check "$OUT" --argjson wanted "$1" 'cache.dirty follows it' \
		'writes[].durability.stages["cache.dirty"] / 1e9 | at_least($wanted - 0.1), at_most($wanted + 1)'
}

case_dirty_limit() {
	quiet_filesystem /dev/vda
	dirty_limits 1 4
	edit 'pwrite -b 1m 0 16m' fsync
	check "$OUT" 'the limit started the first' \
		'writes | min_by(.start_ns).durability.trigger | is("dirty_limit")'
}

# The syncer is outside the session, which the writer has left.
case_synced_by_another() {
	FS=$1
	quiet_filesystem /dev/vda
	cast syncer sync
	neighbour sh -c 'until [ -s /mnt/file ]; do sleep 0.1; done; sleep 1; exec "$0" /mnt/file' \
		"$T/syncer"
	linger=30s edit 'pwrite 0 4k'
	expect durable 'and is named' 'writes[].durability.triggered_by.comm | is("syncer")'
}

case_overwritten() {
	FS=$1
	quiet_filesystem /dev/vda
	edit 'pwrite 0 4k' 'pwrite 0 4k' 'pwrite 100 100' fsync
	expect 'durable durable durable' 'each completes with its successor' \
		'writes | map(.start_ns + .durability.written_ns) | unique | length | is(1)'
}

# The I/O under way left before the second write, and does not count for it.
case_rewritten_in_writeback() {
	FS=$1
	delay_disk 0 0
	quiet_filesystem /dev/mapper/slow
	fill /mnt/file 1
	delay_disk 0 300
	edit 'pwrite 0 4k' 'sync_range -w 0 4k' 'pwrite 0 4k' 'sync_range -b 0 4k'
	expect 'written dirty'
}

case_one_write_many_ios() {
	FS=$1
	quiet_filesystem /dev/vda
	edit 'pwrite -b 6m 0 6m' 'sync_range -w 4m 2m' 'sync_range -w 0 2m' fsync
	expect durable 'it follows the last of them' 'writes[] | .durability.written_ns as $written |
		[.ios[] | select(.op == "write")] | (length | at_least(3)), (total(.[].bytes) | is(6291456)),
		(map(.completed_ns) | max | at_most($written))'
}

case_half_written() {
	FS=$1
	quiet_filesystem /dev/vda
	fill /mnt/file 8
	edit 'pwrite -b 8m 0 8m' 'sync_range -w 0 4k' 'sync_range -a 0 4k'
	expect dirty
}

case_many_writes_one_io() {
	FS=$1
	quiet_filesystem /dev/vda
	edit 'pwrite -b 512 0 32k' fsync
	check "$OUT" 'all are durable' 'writes | map(.durability.state) | is([range(64) | "durable"])' \
		'by the same I/O' 'writes | map([.ios[] | select(.op == "write").id]) | unique |
			map(length) | is([1])'
}

case_truncated() {
	FS=$1
	quiet_filesystem /dev/vda
	edit 'pwrite 0 4k' 'pwrite 4k 4k' 'truncate 4k' fsync
	expect 'durable discarded'
}

case_punched() {
	FS=$1
	quiet_filesystem /dev/vda
	edit 'pwrite 0 12k' 'fpunch 4k 4k' fsync
	expect 'durable discarded durable'
}

# An unlinked file's data is at risk for as long as it is open.
case_unlinked() {
	FS=$1
	quiet_filesystem /dev/vda
	exec 7> /mnt/held
	traced --linger 1s -- sh -ec 'echo a > /mnt/gone; echo b >&7; rm /mnt/gone /mnt/held'
	expect 'discarded dirty'
}

case_unmounted() {
	FS=$1
	quiet_filesystem /dev/vda
	traced --linger 5s --op write --path /mnt -- sh -ec 'echo a > /mnt/file; umount /mnt'
	expect durable
}

case_writeback_fails() {
	FS=$1
	need dm-flakey
	mapped_disk flaky '0 1048576 linear /dev/vda 0'
	quiet_filesystem /dev/mapper/flaky
	fill /mnt/file 1
	mapped_disk flaky '0 1048576 flakey /dev/vda 0 0 600 1 error_writes' --nolockfs
	traced -- sh -c 'exec 2> /dev/null; ! dd if=/dev/zero of=/mnt/file bs=4k count=1 conv=notrunc,fsync'
	expect failed 'though the call succeeded' 'writes[] | [.result, .durability.errno] | is([4096, 5])'
}

# The data reaches the disk, but the commit that would make it reachable does not.
case_journal_aborted() {
	FS=$1
	need dm-flakey
	mapped_disk flaky '0 1048576 linear /dev/vda 0'
	quiet_filesystem /dev/mapper/flaky
	traced --path /mnt -- sh -ec 'xfs_io -f /mnt/file -c "pwrite -q 0 4k" -c "sync_range -w 0 0" \
			-c "sync_range -a 0 0"
		dmsetup reload flaky --table "0 1048576 flakey /dev/vda 0 0 600 1 error_writes"
		dmsetup resume --nolockfs flaky
		! sync /mnt/file 2> /dev/null'
	expect failed
}

case_range_synced() {
	FS=$1
	quiet_filesystem /dev/vda
	fill /mnt/file 1
	edit 'pwrite 0 4k' 'pwrite 1m 4k' 'sync_range -w 0 0' 'sync_range -a 0 0'
	expect 'written written' 'the summary agrees' 'summary.durability.bytes.written | is(8192)'
}

case_direct_into_cache() {
	FS=$1
	quiet_filesystem /dev/vda
	fill /mnt/file 1
	edit -d 'pwrite 0 4k' fdatasync 'pwrite 4k 4k'
	expect 'durable written'
}

# One write's FUA says nothing of another's.
case_fua() {
	cached_disk
	same 'the disk has FUA' "$(< /sys/block/sda/queue/fua)" 1
	quiet_filesystem /dev/sda
	fill /mnt/file 1
	edit -d 'pwrite 0 4k' 'pwrite -V 1 -D 4k 4k' 'pwrite 8k 4k' 'pwrite -V 1 -D 12k 4k'
	check "$OUT" 'the last went with FUA' 'writes | max_by(.start_ns).ios | map(.fua) | is([true])' \
		'and is durable alone' 'writes | sort_by(.start_ns)[2:] | map(.durability.state) |
			is(["written", "durable"])'
}

# With no cache, an overwrite is safe once written; an append still needs its commit.
case_no_write_cache() {
	null_disk 0
	quiet_filesystem /dev/nullb0
	fill /mnt/file 1
	edit -d 'pwrite 0 4k' 'pwrite 1m 4k'
	expect 'durable written'
}

case_barriers_off() {
	FS=$1
	quiet_filesystem /dev/vda nobarrier
	edit 'pwrite 0 4k' fsync
	expect written
}

# A reflink writes no data, and is safe once its metadata is.
case_reflink() {
	FS=$1
	quiet_filesystem /dev/vda
	fill /mnt/source 1
	edit 'copy_range -l 64k /mnt/source' fsync 'copy_range -d 64k -l 64k /mnt/source'
	expect 'durable written' 'both are whole' 'writes | map(.result) | is([65536, 65536])'
}

case_tmpfs() {
	FS=tmpfs mount_fs tmpfs
	edit 'pwrite 0 4k' fsync
	expect volatile
}

# The flush is somebody else's, and comes before the metadata.
case_barriers_off_but_flushed() {
	FS=$1
	quiet_filesystem /dev/vda nobarrier
	traced --op write -- sh -ec 'xfs_io -f /mnt/file -c "pwrite -q 0 4k" -c "sync_range -w 0 0" \
			-c "sync_range -a 0 0"
		sync /dev/vda /mnt/file'
	expect written
}

# With no journal, syncfs flushes the disk first and writes the inodes afterwards.
case_no_journal() {
	flush_after 60000 60000
	format /dev/vda -O ^has_journal
	mount_fs /dev/vda
	edit 'pwrite 0 4k' syncfs
	expect written
	edit 'pwrite 4k 4k' fsync
	expect durable
}

case_cache_declared_gone() {
	FS=xfs
	quiet_filesystem /dev/vda
	defer put /sys/block/vda/queue/write_cache 'write back'
	traced --op write --path /mnt -- sh -ec 'xfs_io -f /mnt/file -c "pwrite -q 0 4k" \
			-c "sync_range -w 0 0" -c "sync_range -a 0 0"
		echo "write through" > /sys/block/vda/queue/write_cache
		sync /mnt/file'
	expect unknown
}

# Both drop more from the cache than they remove.
case_shifted() {
	FS=$1
	quiet_filesystem /dev/vda
	edit 'pwrite 0 12k' 'fpunch 100 1' 'finsert 4k 4k' fsync
	expect 'durable durable durable'
}

cases=(background_commit 'flush_interval '{2,5} dirty_limit fua no_write_cache tmpfs
       'barriers_off ext4' 'reflink '{xfs,btrfs} 'synced ext4 fsync '{dm,md}
       'synced '{ext4,xfs,btrfs}' '{fsync,fdatasync,syncfs} 'dsync '{ext4,xfs,btrfs}' '{open,direct}
       'barriers_off_but_flushed '{ext4,btrfs} no_journal cache_declared_gone 'shifted '{ext4,xfs}
       'dsync ext4 flag' {writeback_fails,truncated}' '{ext4,xfs,btrfs})
! is_long_run ||
	cases+=('barriers_off btrfs' 'synced '{xfs,btrfs}' fsync '{dm,md} 'dsync '{xfs,btrfs}' flag')
for name in not_covered synced_by_another overwritten rewritten_in_writeback half_written \
	    one_write_many_ios many_writes_one_io punched unlinked unmounted journal_aborted \
	    range_synced direct_into_cache; do
	cases+=("$name ext4")
	! is_long_run || cases+=("$name "{xfs,btrfs})
done
keep_hooks_attached
run_cases "${cases[@]}"
