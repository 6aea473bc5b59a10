# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
#
# What examples/explain.c should print, made from the JSON of the command line.

# explained FILE [FILTER...]
explained() {
	local slowest

	slowest=$(iospan export --format jsonl "$@" |
		jq -s 'map(select(.type == "request")) | max_by(.latency_ns).id')
	iospan report --json "$@" | jq -r --argjson slowest "$slowest" '
		"requests: \(.requests), \(.lost) lost", "inside calls: \(.latency_ns) ns",
		"p99: \(.percentiles_ns.p99 // 0) ns",
		"at risk: \(.durability.bytes | .dirty + .written) bytes",
		($slowest // empty | "slowest: #\(.)"),
		(.verdict // empty | "bottleneck: \(.stage)",
			(.culprit // .self_inflicted // empty | "behind: \(.comm)"), "try: \(.advice)")'
}

# compared OLD NEW [FILTER...]
compared() {
	explained "$1" "${@:3}"
	explained "$2" "${@:3}"
	{ iospan diff --json "$@" || (($? == 3)); } | jq -r '
		"outcome: \(.outcome)", (.why // empty | "because: \(.)"),
		(.stage // empty | "explained by: \(.)"),
		(.settings[] | "setting: \(.name) was \(.old // "unset"), is \(.new // "unset")")'
}
