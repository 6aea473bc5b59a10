#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Where -o writes when root names a file in a directory that is shared with another user.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/live.sh
. "$LIB/live.sh"

shared_directory() {
	tune /proc/sys/fs/protected_symlinks 1
	tune /proc/sys/fs/protected_regular 1
	mkdir -m 1777 $T/shared
	mkdir -m 700 $T/private
	echo precious > $T/private/file
}

unharmed() { same 'the private directory' "$(ls -A $T/private) $(< $T/private/file)" 'file precious'; }
plant_link() { "${nobody[@]}" ln -sfT $T/private/file $T/shared/out; }

case_anothers_link() {
	shared_directory
	plant_link
	refused 'Permission denied' iospan model -o $T/shared/out
	unharmed
	tune /proc/sys/fs/protected_symlinks 0
	iospan model -o $T/shared/out
	contains $T/private/file freeze
}

case_anothers_file() {
	shared_directory
	"${nobody[@]}" touch $T/shared/out
	refused 'Permission denied' iospan record -o $T/shared/out -- true
	same 'what is there' "$(ls -A $T/shared) $(stat -c '%U %s' $T/shared/out)" 'out nobody 0'
	tune /proc/sys/fs/protected_regular 0
	iospan model -o $T/shared/out
	same 'without the protection' "$(stat -c '%U %a' $T/shared/out)" 'root 600'
}

case_own_link() {
	shared_directory
	ln -s ../private/file $T/shared/out
	iospan model -o $T/shared/out
	contains $T/private/file freeze
	[ -L $T/shared/out ]
}

# case_late_link absent|present: strace stops the tool once it has first looked at the name.
case_late_link() {
	local tracer

	shared_directory
	[ "$1" = absent ] || "${nobody[@]}" touch $T/shared/out
	strace -o $T/calls -P $T/shared/out -e inject=%%stat:signal=STOP:when=1 \
		iospan model -o $T/shared/out &
	tracer=$!
	await "grep -qs 'stopped by SIGSTOP' $T/calls"
	plant_link
	kill -CONT "$(pgrep -P $tracer)"
	wait $tracer || :
	unharmed
}

case_directory_is_swapped() {
	shared_directory
	"${nobody[@]}" mkdir $T/shared/directory
	iospan run -o $T/shared/directory/file -- "${nobody[@]}" sh -ec \
		"cd $T/shared; mv directory moved; ln -s ../private directory"
	unharmed
	contains $T/shared/moved/file .
}

case_closed_standard_streams() {
	iospan record -o $T/recording --attach a=$T/absent -- true 2>&- || :
	iospan info --json $T/recording > "$OUT"
	check "$OUT" 'no message got into it' '.[0] | .format and (.cut_short | not)'
}

keep_hooks_attached
run_cases anothers_link anothers_file own_link 'late_link '{absent,present} directory_is_swapped \
	closed_standard_streams
