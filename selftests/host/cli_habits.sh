#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the command line does before it needs the module.

# shellcheck source=/dev/null
. "$KSELFTEST_DIR/kselftest/ktap_helpers.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mapfile -t commands < <(iospan --help | sed -n '/^Examples/q; s/^  \([a-z]*\) .*/\1/p')

# refuses STATUS WORDS ARG...: with that status, and one line that has those words.
refuses() {
	local status=0

	iospan "${@:3}" > "$work/out" 2> "$work/err" || status=$?
	[[ $status = "$1" && ! -s $work/out && $(wc -l < "$work/err") = 1 ]] &&
		grep -qF -- "$2" "$work/err" && return
	ktap_print_msg "iospan ${*:3}: status $status: $(cat "$work/err")"
	return 1
}

every_command_has_help_with_examples() {
	[ ${#commands[@]} -ge 8 ]
	for command in "${commands[@]}"; do
		iospan "$command" --help | sed -n '/^Examples:/,$p' | grep "iospan $command" > /dev/null
	done
}

the_manual_has_every_command_and_option() {
	local manual=$IOSPAN_TOP/Documentation/cli.rst word

	[ ${#commands[@]} -ge 8 ]
	for word in "${commands[@]/#/iospan }" $(for command in "${commands[@]}"; do
		iospan "$command" --help | sed -nE '/^Examples/q; s/^ .{4} (--[a-z-]+).*/\1/p'; done); do
		grep -qF -- "$word" "$manual" || { ktap_print_msg "cli.rst lacks $word"; return 1; }
	done
}

help_on_help() {
	[ -n "$(iospan --help)" ]
	for word in help --help version; do
		[ "$(iospan help $word)" = "$(iospan --help)" ]
	done
}

version() { iospan --version | grep -qxE 'iospan [0-9]+\.[0-9]+\.[0-9]+'; }

mistakes_get_suggestions() {
	refuses 2 'did you mean "status"' stauts
	refuses 2 'did you mean --slower' trace --slwoer 1ms
}

bad_values_name_the_cause() {
	refuses 2 'needs a unit' start --slower 10
	refuses 2 'needs a value' start --slower
	refuses 2 fdatasync start --op read
	refuses 2 'No such file' start --path "$work/no/such"
	refuses 2 'no such device' start --device no-such-disk
	refuses 2 'neither a block device nor a mount point' start --device "$work"
	refuses 2 'no process' start --pid 2147483647
	refuses 2 COMMAND run
	refuses 2 "request's id" show twelve
	refuses 2 '\x1b[2J' $'\e[2J'
}

a_failure_leaves_the_old_file() {
	mkdir "$work/kept"
	echo old > "$work/kept/file"
	refuses 2 'No such file' trace -o "$work/kept/file" --path "$work/no/such"
	[ "$(ls -A "$work/kept") $(cat "$work/kept/file")" = 'file old' ]
}

a_full_disk_is_an_error() {
	if iospan --help > /dev/full 2> "$work/err"; then false; fi
	grep -q 'No space' "$work/err"
}

# completes WORD...: what the last word completes to.
completes() {
	# shellcheck disable=SC2034 # bash gives these to a completion function
	local COMP_WORDS=(iospan "$@") COMP_CWORD=$# COMPREPLY=()

	_iospan 2> /dev/null || true
	echo "${COMPREPLY[*]}"
}

completion() {
	# shellcheck source=ctl/iospan.bash
	. "$IOSPAN_TOP/ctl/iospan.bash"
	[ "$(completes statu)" = status ]
	[ "$(completes run --lin)" = --linger ]
	[ "$(completes trace --op write,fd)" = write,fdatasync ]
	[ "$(completes trace --format js)" = jsonl ]
}

cases=(every_command_has_help_with_examples the_manual_has_every_command_and_option version
	mistakes_get_suggestions bad_values_name_the_cause a_failure_leaves_the_old_file
	a_full_disk_is_an_error help_on_help completion)
ktap_print_header
ktap_set_plan ${#cases[@]}
for name in "${cases[@]}"; do
	# In a condition, bash would ignore -e.
	(set -e; "$name")
	status=$?
	if [ $status = 0 ]; then ktap_test_pass "$name"; else ktap_test_fail "$name"; fi
done
ktap_finished
