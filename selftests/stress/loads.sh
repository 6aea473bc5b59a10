# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The stress mix.  Each load repeats a round of its own, in a cgroup of its own so
# that none can starve the others.  The harness fails the run on any kernel report.

LOADS=(verify stressors calls killed sessions readers mounts removal errors hotplug memory
       tracers reloads)
TRACING=/sys/kernel/tracing/instances/stress
PATIENCE=600	# seconds: a debug kernel under emulation is slow

one_of() { echo "${@:RANDOM % $# + 1:1}"; }
thrash() { "$LIB/thrash" "$1" $RANDOM "${2:-100}"; }

# The module comes and goes, so a tool may fail.  It may not crash.
ask() { iospan "$@" > /dev/null || (($? < 128)); }

# doomed COMMAND...: kill it within a second.
doomed() {
	"$@" > /dev/null &
	pause "0.$((RANDOM % 9 + 1))"
	kill -KILL $! || :
	wait $! || :
}

round_verify() {
	fio --name=verify --directory=/mnt --size=1m --bsrange=4k-64k --rw=randwrite --iodepth=4 \
		--ioengine="$(one_of psync libaio io_uring)" --direct=$((RANDOM % 2)) --fsync=16 \
		--verify=crc32c --verify_fatal=1 --verify_state_save=0 --randseed=$RANDOM \
		--thread --minimal > /dev/null
}

# stress-ng counts the CPUs as it starts, and crashes if they change meanwhile.
round_stressors() {
	local name

	name=$(one_of hdd iomix aiol copy-file fallocate rename dentry link sync-file msync splice \
		      sendfile fiemap readahead fork vfork clone pthread)
	flock -s "$T/cpus" stress-ng --quiet --verify --temp-path /mnt --timeout 3 "--$name" 1 \
		--hdd-bytes 4m --iomix-bytes 4m --fallocate-bytes 4m --sync-file-bytes 4m \
		--msync-bytes 4m --fiemap-bytes 4m --readahead-bytes 4m --clone-max 16 \
		--pthread-max 16 --dentries 64 || (($? == 3))	# short of memory or space
}

round_calls() { thrash "$(one_of /mnt/calls /mnt/calls /mnt/merged "$T/tmpfs")" 300; }
round_killed() { doomed "$LIB/thrash" /mnt/calls $RANDOM 100000; }

round_sessions() {
	local filter

	filter=$(one_of --pid=1 --comm=thrash --cgroup=/calls --path=/mnt --device=/mnt --op=write)
	ask start --session stress --slower 0 --ring 64K "$filter"
	ask set --session stress --categories "$(one_of cpu sleep block cpu,durability)"
	ask set --categories "$(one_of cpu sleep,stacks durability cpu,sleep,block,durability,stacks)"
	ask stop --session stress
	ask set --categories cpu,sleep,block,durability,stacks --counters page-faults
}

round_readers() {
	ask inflight
	ask stat --by process,cgroup,file,device,op,span,culprit
	ask show slowest
	ask run --json -o /dev/null -- "$LIB/thrash" /mnt/calls $RANDOM 50
	doomed iospan trace --slower 0
}

# The filesystems that /mnt does not use can have their modules unloaded.
round_mounts() {
	local others=(ext4 xfs btrfs) busy=$FS FS

	read -ra others <<< "${others[*]/$busy}"
	FS=${others[$1 % 2]}
	format "$IOSPAN_NVME"
	modprobe -q crc32c_generic || :
	need "$FS"
	mount -t "$FS" "$IOSPAN_NVME" "$T/mounts"
	thrash "$T/mounts"
	fsfreeze -f "$T/mounts"
	fsfreeze -u "$T/mounts"
	await "umount $T/mounts" $PATIENCE
	await "modprobe -r $FS" $PATIENCE
}

round_removal() {
	local dir=/sys/kernel/config/nullb/nullb0 pair

	mkdir $dir
	for pair in size=16 irqmode=2 completion_nsec=20000000 memory_backed=1 cache_size=1 power=1; do
		put "$dir/${pair%=*}" "${pair#*=}"
	done
	"$LIB/thrash" /dev/nullb0 $RANDOM 300 &
	await "((\$(in_flight nullb0))) || [ ! -d /proc/$! ]" $PATIENCE
	rmdir $dir
	wait $!
}

# Up for a second and down for a second, under a filesystem that gives up at the first error.
round_errors() {
	mapped_disk faulty '0 1048576 linear /dev/vdb 0'
	format /dev/mapper/faulty
	mount -t "$FS" /dev/mapper/faulty "$T/errors"
	thrash "$T/errors" 30
	mapped_disk faulty '0 1048576 flakey /dev/vdb 0 0 1 1 error_writes' --nolockfs
	# xfs may have shut down already, and then refuses even this.
	thrash "$T/errors" || ! stat "$T/errors"
	await "umount $T/errors" $PATIENCE
}

round_hotplug() {
	local online=/sys/devices/system/cpu/cpu1/online

	flock "$T/cpus" bash -c "echo 0 > $online; sleep 1; echo 1 > $online"
	pause 5
}

round_memory() {
	dd if=/dev/zero of=/mnt/bulk bs=64k count=256 status=none
	put /proc/sys/vm/drop_caches 2
	put /proc/sys/vm/compact_memory 1
}

round_tracers() {
	put $TRACING/current_tracer function
	put $TRACING/set_event 'iospan:* block:* sched:sched_switch' || :
	pause 1
	put $TRACING/set_event ''
	put $TRACING/current_tracer nop
	perf stat -a -o /dev/null -e 'iospan:*,raw_syscalls:*,lock:contention_begin' true || :
	pause 5
}

# Unloading is refused while a tracer or a reader holds the module.
round_reloads() {
	local status

	iospan start > /dev/null || :
	pause $((RANDOM % 5 + 10))
	status=$(iospan status --json)
	jq '[.sessions[].requests] | add // 0' <<< "$status" >> "$T/seen"
	await 'rmmod iospan' $PATIENCE
}

repeat() {
	local round

	trap 'echo $? > $T/$load.status' EXIT
	load=$1
	RANDOM=$((${SEED:-1} + $(cksum <<< "$FS $load" | cut -c 1-4)))
	for ((round = 0; ; round++)); do
		"round_$load" $round
		echo $((round + 1)) > "$T/$load.rounds"
		# So that a report in the kernel's log shows what came before it.
		put /dev/kmsg "stress: round $round of $load is over"
		[ ! -e "$T/stop" ] || break
	done
}

prepare_mix() {
	need dm-flakey overlay
	[ -d /sys/kernel/config/nullb ] || modprobe null_blk nr_devices=0
	filesystem /dev/vda
	mkdir /mnt/{calls,lower,upper,work} "$T"/{tmpfs,mounts,errors}
	attach /mnt/merged -t overlay -o lowerdir=/mnt/lower,upperdir=/mnt/upper,workdir=/mnt/work overlay
	mapped_disk faulty '0 1048576 linear /dev/vdb 0'
	flush_after 100 100

	put "$CGROUPS/cgroup.subtree_control" '+cpu +memory +io'
	cgroup memory
	put "$CGROUPS/memory/memory.high" 6M
	mkdir $TRACING
	defer rmdir $TRACING
	put $TRACING/set_ftrace_filter 'generic_perform_write folio_end_writeback vfs_fsync_range'
}

# case_mix FILESYSTEM SECONDS: every load for that long, and for a whole round at least.
case_mix() {
	local load failed=()

	FS=$1
	prepare_mix
	iospan start > /dev/null
	for load in "${LOADS[@]}"; do
		spawn "$load" repeat "$load" > "$T/$load.log" 2>&1
	done
	pause "$2"
	touch "$T/stop"

	for load in "${LOADS[@]}"; do
		await "[ -s $T/$load.status ]" $((2 * PATIENCE))
		if [ "$(< "$T/$load.status")" = 0 ]; then
			echo "$load: $(< "$T/$load.rounds") rounds"
		else
			failed+=("$load")
			tail "$T/$load.log"
		fi
	done
	empty "loads that failed" "${failed[*]}"
	echo "requests seen: $(query "$T/seen" add)"
	check "$T/seen" "iospan was watching" 'add | at_least(100)'
	[ ! -d /sys/module/iospan ] || await 'rmmod iospan'
}
