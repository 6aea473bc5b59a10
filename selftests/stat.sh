#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
#
# stat, inflight and top.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"

# The session retains every request too, which gives the true percentiles.
case_agrees_with_fio() {
	filesystem /dev/vda
	fill /mnt/file 8
	session --path /mnt/file --slower 0 --ring 16M
	fio --name=job --filename=/mnt/file --thread --numjobs=2 --group_reporting --rw=randwrite \
		--bsrange=512-16k --size=8M --io_size=24M --norandommap --fdatasync=200 --invalidate=0 \
		--output-format=json --output=$T/fio
	retained
	mv "$OUT" $T/requests
	totals --by op
	check "$OUT" --slurpfile fio $T/fio --slurpfile all $T/requests \
		'writes and bytes' '.[0].by_op[] | select(.op == "write") | [.requests, .bytes] |
			is($fio[0].jobs[0].write | [.total_ios, .io_bytes])' \
		'the capture is full' '.[0].requests | is($all | requests | length)' \
		'time' '.[0].latency_ns | is(total($all | requests[].latency_ns))' \
		'stages' '.[0] | adds_up' \
		'the maximum' '.[0].max_ns | is($all | requests | map(.latency_ns) | max)' \
		'percentiles' '($all | requests | map(.latency_ns) | sort) as $sorted |
			.[0].percentiles_ns | to_entries[] | (.key[1:] | tonumber) as $percent |
			.value | within(5; $sorted[($sorted | length) * $percent / 100 | ceil - 1])'
}

# Most of the time goes to a slow disk, and the slowest calls wait for a thaw.
case_two_causes() {
	null_disk 10
	filesystem /dev/nullb0
	fill /mnt/file 2
	session --path /mnt/file
	dd if=/dev/zero of=/mnt/file bs=4k count=299 oflag=direct conv=notrunc status=none
	hang /mnt/file
	pause 0.7
	thaw
	totals
	check "$OUT" \
		'all calls' '.[0].verdict.stage | is("device.write")' \
		'the slowest 1%' '.[0].slowest.verdict.stage | is("vfs.freeze")'
	iospan stat > $T/text
	contains $T/text '^p50 .* p99.99 .* max '
	contains $T/text 'freeze.* [0-9]+% +[0-9]{2,3}%$'
}

case_by_key() {
	local odd=$'/mnt/a "b"\n\e[2J'

	filesystem /dev/vda
	filesystem /dev/vdb '' /mnt/second
	cast first "$LIB/burst"
	cgroup db
	session --path /mnt
	(put $CGROUPS/db/cgroup.procs $BASHPID; exec $T/first "$odd" 30)
	burst /mnt/second/file 12
	sync /mnt/second/file
	totals --by process,cgroup,file,device,op --sort calls
	check "$OUT" --arg odd "$odd" \
		process '.[0].by_process | map([.comm, .requests]) |
			is([["first", 30], ["burst", 12], ["sync", 1]])' \
		cgroup '.[0].by_cgroup | map([.cgroup, .requests]) | is([["/db", 30], ["/", 13]])' \
		file '.[0].by_file | map([.path, .requests]) | is([[$odd, 30], ["/mnt/second/file", 13]])' \
		device '.[0].by_device | map([.device, .bytes]) | is([["vda", 30], ["vdb", 12]])' \
		op '.[0].by_op | map([.op, .requests]) | is([["write", 42], ["fsync", 1]])' \
		'coarse percentiles are marked' '.[0].by_op[0].bounds.p50 | is("at_most")'
	iospan stat --by file,process > $T/text
	contains $T/text '^/mnt/a "b"\\x0a\\x1b\[2J +30 '
}

case_full_table() {
	local i

	filesystem /dev/vda
	session --path /mnt
	for ((i = 0; i < 1500; i++)); do
		echo > /mnt/$i
	done
	totals --by file
	check "$OUT" \
		'the rest are in one row' '.[0].by_file | last.other | is(true)' \
		'none is dropped' 'total(.[0].by_file[].requests) | is(1500)'
}

case_intervals() {
	local reader

	filesystem /dev/vda
	session --path /mnt
	burst /mnt/file 7
	iospan stat --json --by file 0.3 > /mnt/reports &
	reader=$!
	await '[ -s /mnt/reports ]'
	burst /mnt/file 100
	await 'grep -q "^{\"requests\":0," /mnt/reports'
	kill -TERM $reader
	wait $reader
	check /mnt/reports \
		'the first is since the start' '.[0].requests | is(7)' \
		'the others share the rest, without its own output' 'total(.[1:][].requests) | is(100)' \
		'by key too' 'total(.[1:][].by_file[].requests) | is(100)' \
		'they abut' '. as $all | range(1; length) as $i |
			$all[$i].start_ns | is($all[$i - 1] | .start_ns + .interval_ns)'
	totals 0.05 3
	check "$OUT" 'the count' 'length | is(3)'
}

case_temporary_session() {
	filesystem /dev/vda
	neighbour dd if=/dev/zero of=/mnt/file bs=1
	await '[ -s /mnt/file ]'
	totals --duration 0.5
	check "$OUT" \
		'it sees the writer' '.[0].requests | at_least(1)' \
		'for the duration' '.[0].interval_ns | at_least(500000000)'
	iospan status --json > "$OUT"
	check "$OUT" 'and is gone' '.[0].sessions | map(.name) | is(["idle"])'
	refused 'iospan start' iospan inflight
}

case_disks() {
	local before after

	null_disk 20
	session
	read -ra before < /sys/block/nullb0/stat
	dd if=/dev/zero of=/dev/nullb0 bs=8k count=50 oflag=direct status=none
	read -ra after < /sys/block/nullb0/stat
	totals
	check "$OUT" --argjson ios $((after[0] + after[4] - before[0] - before[4])) \
		--argjson ms $((after[7] - before[7])) \
		'counts' '.[0].disks[] | select(.device == "nullb0") | [.ios, .bytes, .errors] |
			is([$ios, 409600, 0])' \
		'times' '.[0].disks[] | select(.device == "nullb0") | .busy_ns, .device_ns |
			within(10; $ms * 1000000)' \
		'utilisation' '.[0] | .interval_ns as $all | .disks[] | (.busy_ns / $all) as $share |
			.utilisation | within(1; $share)'
}

case_data_at_risk() {
	flush_after 60000 0
	filesystem /dev/vda
	session --path /mnt
	dd if=/dev/zero of=/mnt/small bs=64k count=1 status=none
	dd if=/dev/zero of=/mnt/large bs=64k count=16 status=none
	totals
	check "$OUT" 'by file, the most first' '.[0].files_at_risk | map([.path, .dirty_bytes]) |
		is([["/mnt/large", 1048576], ["/mnt/small", 65536]])'
	pause 0.5
	sync /mnt/large
	totals
	check "$OUT" \
		'one is left' '.[0].files_at_risk | map(.path) | is(["/mnt/small"])' \
		'the other is durable' '.[0].durability.bytes.durable | is(1048576)' \
		'and was the slowest range' '.[0].slowest_ranges[0] |
			([.path, .comm, .trigger] | is(["/mnt/large", "dd", "sync"])),
			(.stages["cache.dirty"] | at_least(500000000))'
	iospan stat > $T/text
	contains $T/text '^/mnt/small +64 KiB'
}

case_inflight() {
	filesystem /dev/vda
	session
	hang /mnt/file
	pause 0.3
	iospan inflight --json > "$OUT"
	check "$OUT" --argjson pid "$stuck" \
		'the call' 'map([.pid, .path, .stage]) | is([[$pid, "/mnt/file", "vfs.freeze"]])' \
		'its age' '.[0] | .latency_ns, .stage_ns | at_least(300000000)' \
		'who froze it' '.[0].culprit.comm | is("freezer")' \
		'its stack' '.[0].stack | any(. == "percpu_rwsem_wait")'
	iospan inflight > $T/text
	contains $T/text 'Now: +vfs.freeze'
	contains $T/text 'Behind: freezer\['
	empty 'none is so old' "$(iospan inflight --json --slower 1h)"
	thaw
	empty 'it has returned' "$(iospan inflight --json)"
}

terminal() { LC_ALL=C.UTF-8 tmux -S $T/tmux -f /dev/null "$@"; }

# press KEY... EXTENDED_REGEX: after these keys, the screen comes to match.
press() {
	local pattern=${*: -1}

	terminal send-keys "${@:1:$#-1}"
	(await 'terminal capture-pane -p > $T/screen; [[ $(< $T/screen) =~ $pattern ]]' 20) ||
		fail "no '$pattern' on the screen:"$'\n'"$(< $T/screen)"
}

case_top() {
	local long=/mnt/a-directory-with-a-long-name/and-another-one-like-it lines=()

	filesystem /dev/vda
	mkdir -p $long
	session --path /mnt
	burst $long/$'\e[2Jbusy' 50
	hang /mnt/file
	terminal new-session -d -x 80 -y 24 \
		"iospan top 0.5; echo \"status \$?, \$(stty -a | grep -ow -- '-\\?icanon')\"; read x" \; \
		set status off \; resize-window -x 80 -y 24
	defer terminal kill-server
	press '' 'iospan top: by process'
	press i 'calls in flight.*stuck\[.*vfs.freeze'
	press Enter 'Behind: freezer'
	thaw
	press Left Left c 'since the start.*PROCESS.*stuck\[.*burst\[.*STAGE'
	press s 'sorted by calls.*burst\[.*stuck\['
	press Down Enter 'top: stuck\[.*/mnt/file .*vfs.freeze'
	press Enter 'one request.*write 1 B /mnt/file.*freezer.*vfs.freeze'
	press Escape 'top: stuck\['
	press b b 'by file.*\.\.[^ ]*Jbusy '
	mapfile -t lines < $T/screen
	[[ ${#lines[@]} = 24 && ${lines[23]} = ' q quit'*'? help' ]] || fail "the keys are not last"

	terminal resize-window -x 180 -y 40
	press '' "P50.*$long/.x1b.2Jbusy "
	mapfile -t lines < $T/screen
	[[ ${#lines[@]} = 40 && ${lines[39]} = ' q quit'* ]] || fail "the keys did not move"
	terminal resize-window -x 20 -y 3
	press v End 'iospan top: verdict'
	terminal resize-window -x 80 -y 24
	press Home 'Bottleneck.*Try'
	press q 'status 0, icanon'
	refused 'needs a terminal' iospan top
}

case_top_outlives_its_session() {
	iospan start --comm nobody > /dev/null
	terminal new-session -d -x 80 -y 24 'iospan top 0.2; echo "status $?"; read x'
	defer terminal kill-server
	press '' 'No call returned'
	iospan stop > /dev/null
	press '' '^iospan: .*no session.*status 1'
}

keep_hooks_attached
run_cases agrees_with_fio two_causes by_key full_table intervals temporary_session disks \
	data_at_risk inflight top top_outlives_its_session
