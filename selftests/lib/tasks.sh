# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Processes and cgroups.  Each lasts until the end of the case that made it.

CGROUPS=/sys/fs/cgroup

# cast ROLE PROGRAM: $T/ROLE is PROGRAM, with ROLE as its comm.
cast() { ln -sf "$(command -v "$2")" "$T/$1"; }

# cgroup NAME: make it, if this case has not yet.
cgroup() {
	[ ! -d "$CGROUPS/$1" ] || return 0
	mkdir "$CGROUPS/$1"
	defer remove_cgroup "$1"
}

# hush [CGROUP]: end its processes, and wait until they are gone.
hush() {
	local dir=$CGROUPS/${1:-noisy}

	[ -d "$dir" ] || return 0
	put "$dir/cgroup.kill" 1
	await "[[ \$(< $dir/cgroup.events) = *'populated 0'* ]]" 60
}

remove_cgroup() { hush "$1" && rmdir "$CGROUPS/$1"; }

# spawn CGROUP COMMAND...: run it in the background in that cgroup; its pid is $!.
spawn() {
	cgroup "$1"
	defer hush "$1"
	(
		trap - ERR
		put "$CGROUPS/$1/cgroup.procs" $BASHPID
		[ "$(type -t "$2")" = file ] && exec "${@:2}"
		"${@:2}"
	) &
	disown
}

# neighbour COMMAND...: in the background, in the cgroup /noisy.
neighbour() { spawn noisy "$@" > /dev/null; }

# limit FILE VALUE: set a control of the cgroup /victim.
limit() {
	put $CGROUPS/cgroup.subtree_control "+${1%%.*}"
	cgroup victim
	put "$CGROUPS/victim/$1" "$2"
}
