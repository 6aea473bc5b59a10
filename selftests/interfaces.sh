#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
#
# The module through tools that are not ours, and by users who are not root.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"

ynl() {
	python3 -B "$LINUX_TOOLS/tools/net/ynl/cli.py" --no-schema --spec "$LIB/../iospan.yaml" \
		--output-json "$@"
}

# one_line EXTENDED_REGEX COMMAND...
one_line() {
	refused "$@"
	same "lines from ${*:2}" "$(wc -l < $T/refusal)" 1
}

status_lacks() {
	local status

	status=$(iospan status --json) && [[ $status && $status != *$1* ]]
}

case_missing_module() {
	one_line 'module' unshare --mount sh -c 'mount -t tmpfs none /lib/modules && exec iospan status'
}

# perf_record COMMAND...: the events, as objects in $T/events and as text in $T/script.
perf_record() {
	perf record -q --no-buildid --no-bpf-event --synth=no -e 'iospan:*' -o $T/perf.data -- "$@"
	perf script -i $T/perf.data -F trace:event,trace > $T/script
	jq -R '{event: capture("iospan_(?<name>[a-z_]+)").name} +
		([scan("([a-z_]+)=([^ ]+)") | {(.[0]): (.[1] | tonumber? // .)}] | add)' \
		$T/script > $T/events
}

case_perf_after_insmod() {
	filesystem /dev/vda
	insmod "$IOSPAN_KO"
	perf_record dd if=/dev/zero of=/mnt/file bs=4k count=20 conv=fsync status=none
	check $T/events \
		'each call ends' 'map(select(.event == "request_end").op) | group_by(.) | map(length) |
			is([1, 20])' \
		'and begins, and its stages add up' 'group_by(.id)[] |
			(.[] | select(.event == "request_end").latency_ns) as $latency |
			(map(select(.event == "request_begin")) | length | is(1)),
			(total(.[] | select(.event == "request_stage").for_ns) | is($latency))' \
		'in the page cache' 'map(select(.stage == "cache.cpu").id) | unique | length | is(20)'
	await 'status_lacks \"attached\"'
}

case_perf_beside_a_session() {
	keep_hooks_attached
	filesystem /dev/vda
	session --slower 0 --path /mnt
	perf_record dd if=/dev/zero of=/mnt/file bs=4k count=20 conv=fsync status=none
	retained
	check "$OUT" --slurpfile events $T/events \
		'there are requests' 'requests | length | is(21)' \
		'with the same ids and times' 'requests | map([.id, .latency_ns]) | sort |
			is($events | map(select(.event == "request_end") | [.id, .latency_ns]) | sort)'
	no_addresses $T/script
}

no_addresses() {
	local file

	for file; do
		lacks "$file" 'ffff[89a-f][0-9a-f]{11}|1844[0-9]{16}'
	done
}

# With a request of each shape: retained with its I/O, behind a culprit, in a span, in flight.
case_ynl() {
	filesystem /dev/vda
	session --slower 0 --path /mnt --counters page-faults
	spans /mnt/log
	hang /mnt/file
	ynl --dump inflight-get > $T/inflight
	iospan inflight > $T/inflight.text
	thaw
	ynl --dump model-get > $T/model
	ynl --dump request-get > $T/requests
	retained
	check $T/requests --slurpfile model $T/model --slurpfile ours "$OUT" \
		--slurpfile inflight $T/inflight \
		'the model' '$model[0] | any(.name == "fs.journal.commit.data" and .parent == "fs.journal.commit")' \
		'the requests' '.[0] | map([.id, .op, .path, .["latency-ns"]]) |
			is($ours | requests | map([.id, .op, .path, .latency_ns]) | sort)' \
		'their stages' '.[0][] | .["latency-ns"] as $latency | total(.stage[].value) | is($latency)' \
		'joined with their durability' '.[0][] | select(.name == "append").durability[0] |
			[.state, .io[0].device] | is(["durable", "vda"])' \
		'in flight' '$inflight[0][0].culprit.comm | is("freezer")'

	# One Python for the rest: each decodes with only the attributes that the spec gives it.
	PYTHONPATH=$LINUX_TOOLS/tools/net/ynl python3 -B - "$LIB/../iospan.yaml" > $T/rest <<-'PYTHON'
	import sys
	from lib import YnlFamily

	family = YnlFamily(sys.argv[1], schema="")
	for name, mode, request in (("session-get", "dump", {}), ("record-get", "dump", {}),
	                            ("request-get", "dump", {}), ("status-get", "do", {}),
	                            ("totals-get", "dump", {"keys": 2 ** 14 - 1})):
	    replies = family.dump(name, request) if mode == "dump" else [family.do(name, request)]
	    extra = set().union(*replies) - set(family.ops[name][mode]["reply"]["attributes"])
	    assert replies and not extra, f"{name}: {extra}"
	    print(replies)
	PYTHON
	contains $T/rest "'category': 'wal'"
	no_addresses $T/{inflight,inflight.text,model,requests,rest} "$OUT"
	iospan dump -o $T/recording
	same 'its mode' "$(stat -c %a $T/recording)" 600
}

# case_monitor [PREFIX...]
case_monitor() {
	local as=("$@" "${monitor[@]}")

	chmod 777 $T
	"${as[@]}" iospan run --json -o "$OUT" -- dd if=/dev/zero of=$T/file count=5 status=none
	check "$OUT" 'run works' 'writes | length | is(5)'
	"${as[@]}" iospan start --comm burst --counters page-faults
	defer quietly "${as[@]}" iospan stop
	burst $T/others 3
	"${as[@]}" iospan stat --json --by file > $T/stat
	check $T/stat "it sees root's writes" '.[0].by_file | map([.path, .requests]) |
		is([["/tmp/case/others", 3]])'
}

case_refused() {
	local command

	session
	for command in status stat inflight trace 'start --session x' 'set --slower 1s' stop \
		       'show slowest' 'run true' 'serve --listen 0' 'dump -o -'; do
		# shellcheck disable=SC2086
		one_line CAP_PERFMON "${nobody[@]}" iospan $command
	done
	one_line CAP_PERFMON "${nobody[@]}" unshare --map-root-user --net iospan stat
	"${nobody[@]}" iospan model > $T/model
	contains $T/model freeze
}

case_mistakes() {
	one_line 'no-such-option' iospan stat --no-such-option
	one_line 'process, cgroup' iospan stat --by colour
	one_line "interval 'soon'" iospan stat soon
	one_line 'no-such-command' iospan run -- /no-such-command
}

case_umount_is_never_blocked() {
	filesystem /dev/vda
	session --slower 0 --path /mnt
	named device --device /mnt
	dd if=/dev/zero of=/mnt/dirty bs=4k count=50 status=none
	spans /mnt/log
	umount /mnt
	# An exclusive open: the superblock is really gone.
	format /dev/vda
	retained
	check "$OUT" 'the paths outlive it' 'requests | map(.path) | unique | is(["/mnt/dirty", "/mnt/log"])'
}

case_rmmod_after_sigkill() {
	local tools=()

	iospan stop --session idle
	iospan trace -o $T/trace &
	tools+=($!)
	iospan stat --comm burst 0.1 > /dev/null &
	tools+=($!)
	await 'burst $T/file 100; [[ $(iospan status --json) = *persistent*persistent* ]]'
	kill -KILL "${tools[@]}"
	wait "${tools[@]}" 2> /dev/null || :
	await 'status_lacks persistent && status_lacks \"attached\"'
	rmmod iospan
}

run_cases missing_module perf_after_insmod perf_beside_a_session ynl monitor \
	'monitor unshare --net' refused mistakes umount_is_never_blocked rmmod_after_sigkill
