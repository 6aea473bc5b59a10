# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the tests of running sessions share.

burst() { "$LIB/burst" "$@"; }

# named NAME [OPTION...]: a session that retains every request, until the end of this case.
named() {
	iospan start --session "$1" --slower 0 "${@:2}" > /dev/null
	defer quietly iospan stop --session "$1"
}

# retained [OPTION...]: what a session retains, into $OUT.
# shellcheck disable=SC2120
retained() { iospan dump -o - "$@" | iospan export --format jsonl -o "$OUT" -; }

# totals [OPTION...]: "iospan stat", into $OUT.
# shellcheck disable=SC2120
totals() { iospan stat --json -o "$OUT" "$@"; }

# The module's memory, in bytes.
held() { iospan status --json | jq -e .memory_bytes; }
holds_at_most() { check <(held) "the module's memory" ".[0] | at_most($1)"; }

# hang FILE: a process called "stuck" blocks in a write, since one called "freezer" froze /mnt.
# Its pid is $stuck, and it goes on after "thaw".
hang() {
	cast freezer fsfreeze
	cast stuck "$LIB/burst"
	mkfifo "$T/go"
	# Opening for writing would itself wait for the thaw.
	{ read -r < "$T/go"; exec "$T/stuck" - 1; } 1<> "$1" &
	stuck=$!
	await "[ /proc/$stuck/fd/1 -ef ${1@Q} ]"
	"$T/freezer" -f /mnt
	defer thaw_if_frozen
	echo > "$T/go"
	await "[[ \$(< /proc/$stuck/stat) = *'(stuck) D'* && \$(< /proc/$stuck/wchan) = percpu_rwsem* ]]"
}

thaw_if_frozen() { fsfreeze -u /mnt 2> /dev/null || :; }

thaw() {
	fsfreeze -u /mnt
	wait "$stuck"
	rm "$T/go"
}

# The start of a command line for a user with no capability, and for one with only CAP_PERFMON.
nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
# shellcheck disable=SC2034
monitor=("${nobody[@]}" --inh-caps +perfmon --ambient-caps +perfmon)
