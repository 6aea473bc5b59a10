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

host_codename() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# kernel_packages META...: the versioned packages that make up a kernel.
kernel_packages() {
	apt-get -s --no-install-recommends -o Dir::State::status=/dev/null install "$@" |
		awk '$1 == "Inst" && $2 ~ /^linux-[a-z]+-[0-9]/ { print $2 }' | grep . ||
		die "apt cannot find $*; try apt-get update"
}

# unpack DIRECTORY PACKAGE...: their files, with nothing installed.
unpack() {
	local debs deb

	note "downloading $([ $# -gt 12 ] && echo "$(($# - 1)) packages" || echo "${*:2}") into $cache"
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

# foreign_apt ARCH SUITE...: from here on, apt sees those suites of the host's Debian
# mirror and a machine with nothing installed.  Its state is in ./apt.
foreign_apt() {
	local mirror suite

	# shellcheck disable=SC2016
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	[ -n "$mirror" ] || die "apt has no Debian mirror; try apt-get update"
	mkdir -p apt/{lists/partial,archives/partial,none}
	touch apt/status
	for suite in "${@:2}"; do
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
	done > apt/sources.list
	cat > apt/config <<-END
		APT::Architecture "$1";
		APT::Architectures "$1";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Dir::Cache "$PWD/apt";
		Dir::State "$PWD/apt";
		Dir::State::status "$PWD/apt/status";
		Dir::Etc::sourcelist "$PWD/apt/sources.list";
		Dir::Etc::sourceparts "$PWD/apt/none";
	END
	export APT_CONFIG=$PWD/apt/config
	apt-get -qq update
}

# unpack_root DIRECTORY PACKAGE...: with all that they depend on but kernels, after foreign_apt.
# No maintainer script runs, so this makes the few links that the programs need.
unpack_root() {
	local all dir link

	mapfile -t all < <(closure "${@:2}" | grep -vE '^linux-(binary|headers|image|kbuild|modules)')
	for dir in bin lib lib64 sbin; do
		mkdir -p "$1/usr/$dir"
		ln -s usr/$dir "$1/$dir"
	done
	unpack "$1" "${all[@]}"
	ln -sf mawk "$1/usr/bin/awk"
	ln -sf which.debianutils "$1/usr/bin/which"
	find "$1/usr/lib" -type l -lname '/*lib/*' | while read -r link; do
		ln -sfrn "$1$(readlink "$link")" "$link"
	done
}
