# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the host's side of the harness shares.

set -euo pipefail

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/iospan
PATH=$PATH:/usr/sbin:/sbin

note() { echo "iospan: $*" >&2; }
die() { note "$@"; exit 2; }

# cached NAME FUNCTION [ARG...]: fill $cache/NAME by running FUNCTION in it, once.
# Clones share the cache, so the lock comes first and the mark of completion last.
cached() {
	local dir=$cache/$1

	[ ! -e "$dir/.complete" ] || return 0
	mkdir -p "${dir%/*}"
	(
		flock 9
		[ ! -e "$dir/.complete" ] || exit 0
		rm -rf "$dir"
		mkdir "$dir"
		cd "$dir"
		unset MAKEFLAGS MAKELEVEL
		"${@:2}" >&2 9>&-
		touch "$dir/.complete"
	) 9> "$dir.lock"
}

# depends PATTERN PACKAGE...: the direct dependencies whose names match.
depends() {
	apt-cache depends "${@:2}" | awk -v want="$1" '$1 ~ /Depends:/ && $2 ~ want { print $2 }' |
		grep . || die "apt knows no dependency $1 of ${*:2}; try apt-get update"
}

# unpack DIRECTORY PACKAGE...: their files, with nothing installed.
unpack() {
	local debs deb

	note "downloading ${*:2} into $cache"
	debs=$(mktemp -d -p .)
	(cd "$debs" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${@:2}")
	mkdir -p "$1"
	for deb in "$debs"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$1"
	done
	rm -r "$debs"
}

# packages SECTION...: those that selftests/vm/packages lists there.
packages() {
	awk -v want=" $* " '/^\[/ { on = index(want, " " substr($1, 2, length($1) - 2) " "); next }
		on && /^[a-z0-9]/ { print $1 }' "$top/selftests/vm/packages" | sort -u
}

guest_packages() { grep -o '^[a-z0-9][^ ]*' "$top/selftests/vm/guest-packages"; }

# closure PACKAGE...: what apt would have to install for them.
closure() { apt-get -s --no-install-recommends install "$@" | awk '$1 == "Inst" { print $2 }'; }

# digest: a short name for standard input.
digest() { cksum | cut -d ' ' -f 1; }
