#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The Debian packages pass lintian, and install, work and purge in a clean Debian guest.

# shellcheck disable=SC2317 source=selftests/release/common.bash
. "$(dirname "$0")/common.bash"

readonly KERNEL=${KERNEL:-6.1}

they_build() {
	make -s -C "$top" B="$scratch" deb > log 2>&1 || { tail -n 40 log; return 1; }
}

lintian_finds_no_error() { lintian --fail-on error deb/*.changes; }

# The guest has no network, so its root comes with what the packages depend on.
they_install_trace_and_purge() {
	local needs release

	release=$(cat "$("$top/selftests/vm/kernel" "$KERNEL")/release")
	needs=$(for deb in deb/*.deb; do dpkg-deb -f "$deb" Depends; done | tr , '\n' |
		awk '$1 !~ /iospan|^$/ { print $1 }' | sort -u | paste -sd ,)
	needs+=,linux-headers-$release
	cached "root-$(digest <<< "$needs")" bootstrap root.tar --include="$needs"
	cp "$top/selftests/release/in-clean-root" deb/
	"$top/selftests/vm/run" -k "$KERNEL" -t 5400 -m 4G -d 4G -r deb -- "
		set -e
		mkfs.ext4 -q /dev/vda
		mount /dev/vda /mnt
		tar -xf '$cache/root-$(digest <<< "$needs")/root.tar' -C /mnt
		for dir in proc sys dev; do mount --rbind /\$dir /mnt/\$dir; done
		cp /results/*.deb /results/in-clean-root /mnt/tmp/
		chroot /mnt /tmp/in-clean-root"
}

steps they_build lintian_finds_no_error they_install_trace_and_purge
