# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Assertions, and the module under test.

# check FILE [--arg NAME VALUE | --argjson NAME JSON | --slurpfile NAME FILE]... CLAIM TEST...
#
# Each TEST is a jq filter over the array of FILE's objects, with check.jq in scope.  It must
# yield true, at least once and nothing else, and no file may be empty.  One jq judges all the
# claims, as it starts slowly.
check() {
	local file=$1 options=() program='judge("there is input"; length | at_least(1))' i=0

	shift
	while [[ $1 = --* ]]; do
		options+=("${@:1:3}")
		[ "$1" != --slurpfile ] || program+=", judge(\"$2 has input\"; \$$2 | length | at_least(1))"
		shift 3
	done
	(($# && $# % 2 == 0)) || fail 'check needs claims, each with a test'
	while (($#)); do
		options+=(--arg "claim$i" "$1")
		program+=", judge(\$claim$i; $2)"
		shift 2
		i=$((i + 1))
	done
	jq -rs -L "$LIB" "${options[@]}" "include \"check\"; [$program] | verdict" "$file"
}

# query FILE [JQ_OPTION...] FILTER: print what the filter makes of the array of FILE's objects.
query() { jq -crs -L "$LIB" "${@:2:$#-2}" "include \"check\"; ${*: -1}" "$1"; }

# same CLAIM GOT WANTED.  Two commands that say nothing do not agree.
same() {
	[[ $3 && $3 != null ]] || fail "wrong: $1: nothing to compare '$2' with; see \"empty\""
	[ "$2" = "$3" ] || fail "wrong: $1: got '$2', wanted '$3'"
}

# empty CLAIM GOT
empty() { [ -z "$2" ] || fail "wrong: $1: got '$2', wanted nothing"; }

# identical FILE FILE: they are, and are not empty.  Either may be a pipe.
identical() {
	cat "$1" > "$T/.first"
	[ -s "$T/.first" ] || fail "there is nothing to compare in $1"
	cmp "$T/.first" "$2" || fail "they differ: $*"
}

# contains FILE EXTENDED_REGEX
contains() { grep -qaE -- "${2:?}" "$1" || fail "no '$2' in: $(head -c 2000 "$1")"; }

# lacks FILE EXTENDED_REGEX: it has something, but not that.
lacks() {
	local status=0

	[ -s "$1" ] || fail "there is nothing to search in $1"
	grep -aE -m 1 -- "$2" "$1" || status=$?
	((status == 1)) || fail "'$2' in $1"
}

# refused EXTENDED_REGEX COMMAND...: it fails, though not by a signal, and says this.  Its output
# is left in $T/refusal.
refused() {
	local status=0

	"${@:2}" > "$T/refusal" 2>&1 || status=$?
	((status > 0 && status < 128)) || fail "status $status from: ${*:2}"
	contains "$T/refusal" "$1"
}

# traced [OPTION...] -- COMMAND...: "iospan run", with its report in $OUT.
OUT=$T/out.json
traced() { iospan run --json -o "$OUT" "$@"; }

# session [OPTION...]: "iospan start", until the end of this case.
session() {
	iospan start "$@" > /dev/null
	defer quietly iospan stop
}

# Attaching hooks patches kernel text, which takes seconds under emulation.  A session that
# matches nothing keeps them attached from one case to the next.
keep_hooks_attached() {
	modprobe iospan && iospan start --session idle --comm no-such-comm > /dev/null
}
