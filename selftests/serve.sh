#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
#
# iospan serve, before promtool, a Prometheus server and ill-mannered clients on loopback.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"

PORT=9477

# serve [OPTION...]: its pid is $server.
serve() {
	spawn server eval "exec iospan serve $* 2> $T/notes"
	server=$!
	await 'grep -qs serving $T/notes'
}

# ask PORT FORMAT [ARGUMENT...]: send that, and print the answer.
ask() {
	local socket

	exec {socket}<> "/dev/tcp/127.0.0.1/$1"
	# shellcheck disable=SC2059
	printf "${@:2}" >&"$socket"
	timeout 20 cat <&"$socket"
	exec {socket}<&-
}

get() { ask "$1" 'GET %s HTTP/1.0\r\n\r\n' "$2" > $T/answer && sed '1,/^\r$/d' $T/answer; }

scrape() {
	get $PORT /metrics > $T/metrics
	contains $T/answer '^HTTP/1.. 200'
}

has() { grep -qxF "$1" $T/metrics || fail "no '$1' among: $(grep -F "${1%%[ {]*}" $T/metrics)"; }

# promtool checks neither that a series is unique nor that a histogram adds up.
well_formed() {
	contains $T/metrics '_bucket[{]'
	promtool check metrics < $T/metrics
	awk '/^#/ { next }
		{ value = $NF + 0; series = $0; sub(/ [^ ]*$/, "", series) }
		seen[series]++ { print "twice: " series; bad = 1 }
		/_bucket[{]/ { if (value < last) { print "falls: " $0; bad = 1 } last = value }
		/_seconds_count/ { if (value != last) { print "not +Inf: " $0; bad = 1 } last = 0 }
		END { exit bad }' $T/metrics
}

case_metrics() {
	filesystem /dev/vda
	session --path /mnt
	serve
	dd if=/dev/zero of=/mnt/secret bs=4k count=100 conv=fsync status=none
	scrape
	well_formed
	has 'iospan_requests_total 101'
	has 'iospan_written_bytes_total 409600'
	has 'iospan_op_duration_seconds_count{op="fsync"} 1'
	has 'iospan_device_requests_total{device="vda"} 101'
	has 'iospan_settled_bytes_total{state="durable"} 409600'
	has 'iospan_losses_total{cause="requests"} 0'
	lacks $T/metrics 'secret|[{,](path|comm|pid|cgroup)='
	same 'listening on loopback only' "$(awk '$4 == "0A" { print $2 }' /proc/net/tcp*)" 0100007F:2505
}

# A log that is rotated gives two files one path.
case_labels() {
	filesystem /dev/vda
	session --path /mnt
	serve --by file,process,cgroup,span,culprit
	burst $'/mnt/a"b\\c\n\e\xff\xc3\xa9' 3
	burst /mnt/log 1
	mv /mnt/log /mnt/old
	hang /mnt/log
	thaw
	scrape
	well_formed
	contains $T/metrics '^iospan_file_requests_total.path="/mnt/a\\"b\\\\c\\n\\\\x1b\\\\xffé",.* 3$'
	contains $T/metrics '^iospan_culprit_seconds_total.*comm="freezer"'
}

case_session_comes_and_goes() {
	refused 'iospan start' iospan serve
	iospan start --comm burst
	serve
	refused 'in use' iospan serve
	iospan stop
	get $PORT /metrics
	contains $T/answer '^HTTP/1.. 503'
	session --comm burst
	burst $T/file 2
	scrape
	has 'iospan_requests_total 2'
}

case_slow_and_many_clients() {
	local socket sockets=() i

	session
	serve
	trap '' PIPE
	for ((i = 0; i < 600; i++)); do
		exec {socket}<> /dev/tcp/127.0.0.1/$PORT
		sockets+=("$socket")
		case $((i % 3)) in
		1) printf 'GET /metrics HTTP/1.1\r\nHost: slow' >&"$socket" ;;
		2) ((i > 60)) || printf 'GET /metrics HTTP/1.0\r\n\r\n' >&"$socket" ;;
		esac
	done
	scrape
	sockets=(/proc/"$server"/fd/*)
	[ -e "${sockets[0]}" ]
	((${#sockets[@]} < 150)) || fail "it holds ${#sockets[@]} descriptors"
}

# answers STATUS FORMAT [ARGUMENT...].  It may hang up before all is sent.
answers() {
	ask $PORT "${@:2}" > $T/answer 2> /dev/null || :
	contains $T/answer "^HTTP/1.. $1"
}

case_malformed_clients() {
	local socket

	session
	serve
	trap '' PIPE
	answers 404 'GET /../etc/passwd HTTP/1.0\r\n\r\n'
	answers 405 'POST /metrics HTTP/1.1\r\nHost: x\r\nContent-Length: 99999999999\r\n\r\n'
	empty 'it hangs up on what is not HTTP' "$(ask $PORT '\x16\x03\x01\xff\x00\r\n\r\n')"
	answers 505 'GET /metrics HTTP/9.9\r\n\r\n'
	answers 414 'GET /%040000d HTTP/1.0\r\n\r\n' 0
	answers 431 'GET /metrics HTTP/1.0\r\nLong: %040000d\r\n\r\n' 0
	exec {socket}<> /dev/tcp/127.0.0.1/$PORT
	printf 'GET /metrics HTTP/1.0\r\n\r\n' >&"$socket"
	exec {socket}<&-
	scrape
}

case_prometheus_fires() {
	filesystem /dev/vda
	session --path /mnt
	serve
	hang /mnt/file
	cat > $T/prometheus.yml <<-YAML
	global: { scrape_interval: 2s, evaluation_interval: 2s }
	rule_files: [ $LIB/../iospan.rules.yml ]
	scrape_configs: [ { job_name: iospan, static_configs: [ { targets: [ "127.0.0.1:$PORT" ] } ] } ]
	YAML
	neighbour prometheus --config.file=$T/prometheus.yml --storage.tsdb.path=$T/tsdb \
		--web.listen-address=127.0.0.1:9090 2> $T/prometheus.log
	await 'pause 1; (get 9090 /api/v1/alerts > $OUT) 2> /dev/null && grep -q firing $OUT' 120
	check "$OUT" 'the alert names the stage' '.[0].data.alerts |
		map([.labels.alertname, .labels.stage, .state]) | is([["IospanCallHung", "vfs.freeze", "firing"]])'
	thaw
}

keep_hooks_attached
run_cases metrics labels session_comes_and_goes slow_and_many_clients malformed_clients \
	prometheus_fires
