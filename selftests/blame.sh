#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Waits whose nearest suspect is the wrong one: chains, queues of waiters, and one's own work.
#
# shellcheck disable=SC2016

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"
# shellcheck source=selftests/lib/planting.sh
. "$LIB/planting.sh"

players() {
	cast victim "$LIB/player"
	cast noisy "$LIB/player"
}

# A disk with a queue of its own, in which each request takes 10 ms.
deep_disk() {
	null_disk 10 hw_queue_depth=1
	queueing_disk
}

behind_noisy=('the neighbour is named' 'summary.verdict.culprit.comm | is("noisy")'
	      'with a command that limits it' 'summary.verdict.advice | endswith("/noisy/io.max\u0027")')

# case_inside_the_device ROLE KIB COUNT: the neighbour's, for lib/player.
case_inside_the_device() {
	deep_disk
	filesystem /dev/sda
	fill /mnt/victim 8
	fill /mnt/noisy 8
	dirty_limits 4 32
	players
	neighbour "$T/noisy" "$1" /mnt/noisy "$2" "$3" 0
	await '(($(in_flight sda) > 4))'
	traced -- "$T/victim" table /mnt/victim 4 1 20 2 | quietly cat
	hush
	check "$OUT" "${behind_noisy[@]}" \
		'and its file' 'summary.verdict.culprit.doing.path | is("/mnt/noisy")' \
		'most of the time would go' 'summary | .verdict.culprit.without_ns * 2 < .latency_ns'
}

# The neighbour's data is on its way before its write has returned.
case_behind_dsync() {
	null_disk 10 hw_queue_depth=1 max_sectors=64
	long_queue nullb0
	filesystem /dev/nullb0 lazytime
	fill /mnt/victim 8
	players
	neighbour "$T/noisy" dsync /mnt/noisy 512 1 0
	await '(($(in_flight nullb0)))'
	traced -- "$T/victim" direct /mnt/victim 4 1 20 1.5 | quietly cat
	hush
	check "$OUT" "${behind_noisy[@]}"
}

# The victim's own syncs are in the queue too.
case_behind_a_backup() {
	null_disk 5 hw_queue_depth=8 mbps=20
	filesystem /dev/nullb0
	fill /mnt/victim 8
	dirty_limits 8 32
	players
	neighbour "$T/noisy" buffered /mnt/backup 1024 1 0
	await '(($(dirty_kib) > 16000))'
	iospan record -o "$T/recording" -- "$T/victim" table /mnt/victim 4 16 0 2 | quietly cat
	hush
	iospan report --json "$T/recording" > "$OUT"
	check "$OUT" 'the backup is named' 'summary.verdict.culprit.comm | is("noisy")'
	iospan report --json --op fsync "$T/recording" > "$OUT"
	check "$OUT" 'also from the requests alone' 'summary | .verdict.culprit as $it |
		[$it.comm, $it.without_ns * 2 < .latency_ns] | is(["noisy", true])'
}

# The victim never syncs.  Its last page is under writeback, in a queue that is not its own.
case_stable_page() {
	deep_disk
	put /sys/block/sda/queue/stable_writes 1
	filesystem /dev/sda lazytime
	fill /mnt/noisy 8
	tune /proc/sys/vm/dirty_expire_centisecs 20
	tune /proc/sys/vm/dirty_writeback_centisecs 20
	players
	neighbour "$T/noisy" writes /mnt/noisy 64 24 0
	traced -- "$T/victim" buffered /mnt/log 1 1 20 3 | quietly cat
	hush
	check "$OUT" "${behind_noisy[@]}" \
		'in the wait for the page' 'requests | percent_of("cache.stable"; .culprit.comm == "noisy") |
			at_least(60)'
}

case_discards() {
	null_disk 10 hw_queue_depth=1 discard=1
	long_queue nullb0
	put /sys/block/nullb0/queue/discard_max_bytes $((512 << 10))
	filesystem /dev/nullb0 discard
	fill /mnt/victim 8
	fallocate -l 150M /mnt/old
	sync -f /mnt
	cast victim "$LIB/player"
	cast noisy rm
	neighbour eval 'await_victim; $T/noisy /mnt/old; sync -f /mnt'
	traced -- "$T/victim" direct /mnt/victim 4 1 20 4 | quietly cat
	check "$OUT" 'whoever deleted is named' 'summary.verdict.culprit | [.comm, .doing.op] |
			is(["noisy", "discard"])' \
		'with the mount option' 'summary.verdict.advice | contains("nodiscard")' \
		'the victim is not' 'requests | map(.self_inflicted // empty) | is([])'
}

# Starting writeback does not wait for it, until there are no more tags.
case_own_queue() {
	null_disk 40 hw_queue_depth=4
	filesystem /dev/nullb0
	cast victim fio
	traced --op sync_file_range -- "$T/victim" --name=table --thread --output=/dev/null --eta=never \
		--filename=/mnt/table --create_on_open=1 --fallocate=none --size=16m --rw=write --bs=1m \
		--sync_file_range=write:1
	check "$OUT" 'it slows itself' 'summary.verdict | [.stage, .self_inflicted.comm] |
			is(["block.queue", "victim"])' \
		'with that file' 'summary.verdict.advice | contains("/mnt/table")'
}

# xfs lets no other direct write run beside one that makes the file longer.
case_growing_file() {
	FS=xfs
	null_disk 20
	filesystem /dev/nullb0
	cast victim fio
	traced -- "$T/victim" --name=table --thread --output=/dev/null --eta=never --filename=/mnt/table \
		--create_on_open=1 --fallocate=none --size=4m --rw=write --bs=64k --direct=1 \
		--ioengine=libaio --iodepth=8
	check "$OUT" 'the size is the remedy' 'summary.verdict.advice |
		startswith("setting the size of /mnt/table")'
}

# An fdatasync on xfs holds the inode's lock while it forces the log.
case_write_during_sync() {
	FS=xfs
	null_disk 40
	filesystem /dev/nullb0
	traced --op write --path /mnt/log -- python3 -S - <<-'PYTHON'
	import _thread, os, time

	def sync():
	    with open("/proc/thread-self/comm", "w") as comm:
	        comm.write("syncer")
	    while True:
	        os.fdatasync(log)
	        time.sleep(0.03)

	log = os.open("/mnt/log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
	_thread.start_new_thread(sync, ())
	for _ in range(60):
	    os.write(log, bytes(100))
	    time.sleep(0.02)
	PYTHON
	check "$OUT" 'the thread is named, and its work' 'summary.verdict.self_inflicted | [.thread, .doing] |
			is(["syncer", {op: "fdatasync", path: "/mnt/log"}])' \
		'which is the remedy' 'summary.verdict.advice | startswith("syncing /mnt/log less often")'
}

# The same lock, but it is the worker that ends each write that waits for it.
case_completion_during_sync() {
	FS=xfs
	null_disk 80
	filesystem /dev/nullb0
	truncate -s 64M /mnt/table
	cast victim fio
	named table --op write --path /mnt/table
	"$T/victim" --thread --output=/dev/null --eta=never \
		--filename=/mnt/table --direct=1 --fallocate=none --rw=write --time_based --runtime=3 \
		--name=writer --size=48m --bs=64k --ioengine=libaio --iodepth=4 \
		--name=syncer --offset=56m --size=8m --bs=4k --fdatasync=1 --thinktime=30ms
	totals --session table --by culprit
	check "$OUT" 'the sync is behind it' '.[0] | total(.by_culprit[] |
		select(.self and .doing.op == "fdatasync").stages["fs.completion"] // 0) * 100 /
		.stages["fs.completion"] | at_least(50)'
}

# A slow disk under /mnt/{first,second}, whose blocks are in place.
slow_files() {
	delay_disk 0 0
	filesystem /dev/mapper/slow commit=600
	fill /mnt/first 1
	fill /mnt/second 1
	truncate -s 8M /mnt/second
	delay_disk 0 "$1"
}

# The python that follows can have a child of some name write, and wait until that one sleeps.
CAST='
import mmap, os, time

def writer(name, path, flags, size, offset):
    child = os.fork()
    if not child:
        with open("/proc/self/comm", "w") as comm:
            comm.write(name)
        os.pwrite(os.open(path, os.O_WRONLY | flags), mmap.mmap(-1, size), offset)
        os._exit(0)
    time.sleep(0.15)
    return child
'

# Each waiter is woken by the one ahead, which held the lock for no time at all.
case_queue_of_waiters() {
	slow_files 1500
	traced -- python3 -Sc "$CAST"'
children = [writer("holder", "/mnt/first", os.O_DIRECT, 4096, 0)]
children += [writer("waiter", "/mnt/first", 0, 1, n << 16) for n in (1, 2, 3)]
for child in children:
    os.waitpid(child, 0)'
	check "$OUT" 'all wait for the holder' 'writes | map(select(.comm == "waiter" and .bytes == 1) |
		[.stages["vfs.lock"] > 1e8, .culprit.comm]) | is([range(3) | [true, "holder"]])'
}

# An unaligned direct write waits for all others to end, and no lock has a holder then.
case_holder_of_an_earlier_wait() {
	slow_files 600
	cast noisy fio
	traced -- python3 -Sc "$CAST"'
writer("earlier", "/mnt/first", os.O_DIRECT, 4096, 0)
os.pwrite(os.open("/mnt/first", os.O_WRONLY), b"x", 8192)
os.wait()
noisy = os.spawnl(os.P_NOWAIT, os.environ["T"] + "/noisy", "noisy", "--name=noisy", "--thread",
                  "--output=/dev/null", "--filename=/mnt/second", "--size=4k", "--rw=write",
                  "--direct=1", "--ioengine=libaio")
while "\nwrite_bytes: 0" in open(f"/proc/{noisy}/io").read():
    time.sleep(0.01)
os.pwrite(os.open("/mnt/second", os.O_WRONLY | os.O_DIRECT), mmap.mmap(-1, 512), (4 << 20) + 512)
os.wait()'
	check "$OUT" 'the first wait is behind it' 'writes[] | select(.bytes == 1).culprit.comm | is("earlier")' \
		'the second is long' 'writes[] | select(.bytes == 512).stages["vfs.lock"] | at_least(1e8)' \
		'and is not' 'writes[] | select(.bytes == 512).culprit.comm != "earlier"'
}

case_own_limit() {
	# shellcheck source=/dev/null
	. "$LIB/../scenarios/cpu-limit.sh"
	setup
	noise
	# shellcheck disable=SC2154
	traced -- "${victim[@]}"
	hush
	check "$OUT" 'the limit is named, and no process' 'summary.verdict | [.limit, .culprit] |
			is([{cgroup: "/victim", name: "cpu.max"}, null])' \
		'with a command' 'summary.verdict.advice | endswith("/victim/cpu.max\u0027")'
}

# spare_capacity ROLE KIB COUNT: this disk serves 64 at once, so the neighbour costs nothing.
case_spare_capacity() {
	null_disk 20 hw_queue_depth=64
	filesystem /dev/nullb0 lazytime
	fill /mnt/victim 8
	fill /mnt/noisy 8
	players
	neighbour "$T/noisy" "$1" /mnt/noisy "$2" "$3" 0
	await '(($(in_flight nullb0)))'
	traced -- "$T/victim" direct /mnt/victim 4 1 10 2 | quietly cat
	hush
	check "$OUT" 'nobody is named' 'summary.verdict | [.stage, .culprit] | is(["device.write", null])'
}

# The neighbour's cgroup has no controllers yet, and the command must work as it is printed.
case_advice_helps() {
	deep_disk
	filesystem /dev/sda lazytime
	fill /mnt/victim 8
	fill /mnt/noisy 8
	players
	cgroup batch
	spawn batch/noisy "$T/noisy" writes /mnt/noisy 64 16 0
	await '(($(in_flight sda) > 4))'
	traced -- "$T/victim" direct /mnt/victim 4 1 10 1.5 | cat > "$T/before"
	follow_advice
	await '(($(in_flight sda) < 3))'
	"$T/victim" direct /mnt/victim 4 1 10 1.5 > "$T/after"
	check <(cat "$T/before" "$T/after") 'by its own clock' 'map(.inside_ns / .steps) | .[0] / .[1] | at_least(2)'
}

# A limit on the cgroup that they share would slow the victim too.
case_same_cgroup() {
	deep_disk
	filesystem /dev/sda lazytime
	fill /mnt/victim 8
	fill /mnt/noisy 8
	players
	spawn victim "$T/noisy" writes /mnt/noisy 64 16 0
	await '(($(in_flight sda) > 4))'
	traced -- "$LIB/confined" "$T/victim" direct /mnt/victim 4 1 10 1 | quietly cat
	check "$OUT" 'it is to get one of its own' 'summary.verdict | [.culprit.comm,
		(.advice | contains("systemd-run"), contains("io.max"))] | is(["noisy", true, false])'
}

# No one of a script's programs is much by itself.
case_short_processes() {
	local name

	null_disk 10 hw_queue_depth=1 max_sectors=64
	long_queue nullb0
	filesystem /dev/nullb0 lazytime
	fill /mnt/victim 8
	fill /mnt/noisy 8
	cast victim "$LIB/player"
	cast script bash
	for name in a b c d e f; do cast "step-$name" dd; done
	neighbour "$T/script" -c 'while :; do for step in "$0"/step-?; do
		"$step" if=/dev/zero of=/mnt/noisy bs=1M count=1 oflag=direct conv=notrunc status=none
		done; done' "$T"
	await '(($(in_flight nullb0)))'
	traced -- "$T/victim" direct /mnt/victim 4 1 0 5 | quietly cat
	check "$OUT" 'their parent is named' 'summary.verdict.culprit | [.comm, .child[:5]] | is(["script", "step-"])'
}

# xfs_log DIRECTORIES CULPRIT: a neighbour makes so many, which the victim's sync then has to log.
case_xfs_log() {
	FS=xfs
	null_disk 0
	mapped_disk slow '0 1048576 linear /dev/nullb0 0'
	filesystem /dev/mapper/slow
	fill /mnt/victim 1
	need dm-delay
	mapped_disk slow '0 1048576 delay /dev/nullb0 0 0 /dev/nullb0 0 50' --nolockfs
	cast noisy mkdir
	traced --op fsync -- sh -c '"$0" $(seq -f /mnt/%g "$1"); xfs_io -c "truncate 2m" -c fsync /mnt/victim' \
		"$T/noisy" "$1"
	check "$OUT" --arg culprit "$2" 'the culprit' 'summary.verdict.culprit.comm // "nobody" | is($culprit)'
	mapped_disk slow '0 1048576 linear /dev/nullb0 0' --nolockfs
}

case_trim() {
	null_disk 10 hw_queue_depth=1 discard=1
	long_queue nullb0
	put /sys/block/nullb0/queue/discard_max_bytes $((1 << 20))
	filesystem /dev/nullb0 lazytime
	fill /mnt/victim 8
	cast victim "$LIB/player"
	cast noisy fstrim
	neighbour eval 'await_victim; $T/noisy /mnt'
	traced -- "$T/victim" direct /mnt/victim 4 1 20 3 | quietly cat
	check "$OUT" 'no mount option would help' 'summary.verdict | [.culprit.doing.op, .advice[:24]] |
		is(["trim", "running noisy at a quiet"])'
}

# Two background threads have most of the time, and the one that matters waits for another thing.
case_groups() {
	null_disk 40
	filesystem /dev/nullb0 lazytime "$T/slow"
	filesystem /dev/vda
	fill "$T/slow/table" 1
	cast noisy fsfreeze
	iospan record -o "$T/recording" -- python3 -S - <<-'PYTHON'
	import _thread, mmap, os, time

	def work(name):
	    with open("/proc/thread-self/comm", "w") as comm:
	        comm.write(name)
	    table = os.open(os.environ["T"] + "/slow/table", os.O_WRONLY | os.O_DIRECT)
	    while True:
	        os.pwrite(table, mmap.mmap(-1, 4096), 0)

	def freezer(option):
	    os.spawnl(os.P_WAIT, os.environ["T"] + "/noisy", "noisy", option, "/mnt")

	log = os.open("/mnt/log", os.O_WRONLY | os.O_CREAT)
	for name in "pool-1", "pool-2":
	    _thread.start_new_thread(work, (name,))
	freezer("-f")
	_thread.start_new_thread(lambda: (time.sleep(0.5), freezer("-u")), ())
	os.write(log, b"x")
	time.sleep(0.5)
	PYTHON
	for filter in '' '--slower 100us'; do
		# shellcheck disable=SC2086
		iospan report --json $filter "$T/recording" > "$OUT"
		check "$OUT" 'the pool has the whole' 'summary.verdict.stage | is("device.write")' \
			'each has its own verdict' 'summary.groups | map([.thread, .verdict.stage, .verdict.culprit.comm]) |
				is([["pool-*", "device.write", null], ["python3", "vfs.freeze", "noisy"]])'
	done
	iospan report "$T/recording" > "$T/text"
	contains "$T/text" 'In python3 .1 request'
}

# submission ENGINE: the disk has one tag, so AIO waits for it in io_submit.  fio times that too.
case_submission() {
	null_disk 20 hw_queue_depth=1
	filesystem /dev/nullb0 lazytime
	fill /mnt/victim 8
	traced -- fio --name=victim --thread --output-format=json --filename=/mnt/victim --size=8m \
		--io_size=200k --rw=randwrite --direct=1 --ioengine="$1" --iodepth=8 | cat > "$T/fio"
	check "$OUT" --slurpfile fio "$T/fio" --arg engine "$1" 'it blocked for as long as fio says' '
		($fio[0].jobs[0].write.slat_ns | .mean * .N) as $truth | summary.submit_ns // 0 |
		if $engine == "libaio" then within(20; $truth) else at_most($truth) end' \
		'in single requests' 'total(requests[].submit_ns // 0) == (summary.submit_ns // 0)'
}

cases=('inside_the_device '{'writes 64 16','buffered 1024 1'} behind_dsync behind_a_backup stable_page
       discards own_queue growing_file write_during_sync completion_during_sync queue_of_waiters
       holder_of_an_earlier_wait own_limit advice_helps same_cgroup short_processes trim groups
       'xfs_log '{'1000 noisy','10 nobody'} 'spare_capacity writes 64 16' 'submission '{libaio,io_uring})
keep_hooks_attached
run_cases "${cases[@]}"
