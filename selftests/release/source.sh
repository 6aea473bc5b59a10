#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The tarball and a clone each build and trace; what is installed can be built against.

# shellcheck disable=SC2317 source=selftests/release/common.bash
. "$(dirname "$0")/common.bash"

traces() {
	"$1/selftests/vm/run" -- 'mkfs.ext4 -q /dev/vda && mount /dev/vda /mnt &&
		iospan run --json -o /results/dd.json -- \
			dd if=/dev/zero of=/mnt/file bs=4k count=100 conv=fsync'
	jq -se 'map(select(.type == "request") | .op) == [range(100) | "write"] + ["fsync"]' \
		"$1/build/results/dd.json"
}

the_tarball_traces() {
	mkdir tarball
	tar -xf "$(make -s -C "$top" B="$scratch" dist)" --strip-components=1 -C tarball
	traces tarball
}

a_clone_traces() {
	git clone -q "file://$top" clone
	traces clone
}

c_and_cxx_build_with_pkg_config() {
	local flags compiler

	make -s -C tarball install prefix="$scratch/prefix"
	read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs libiospan)
	printf '%s\n' '#include <iospan.h>' '#include <stdio.h>' \
		'int main(void) { return printf("iospan %s\n", iospan_version()) < 0; }' > version.c
	export LD_LIBRARY_PATH=prefix/lib
	for compiler in gcc g++; do
		$compiler -Wall -Wextra -Werror version.c "${flags[@]}" -o version
		./version | grep -xF "$(prefix/bin/iospan --version)"
	done
}

uninstall_leaves_no_file() {
	make -s -C tarball install DESTDIR="$scratch/staged" prefix=/usr
	[ -x staged/usr/bin/iospan ]
	make -s -C tarball uninstall DESTDIR="$scratch/staged" prefix=/usr
	diff /dev/null <(find staged ! -type d)
}

# With the library installed, as a kernel developer would have it.
the_selftests_build_in_a_kernel_tree() {
	local tests=linux/tools/testing/selftests

	cp -r "$("$top/selftests/vm/kernel" tools)" linux
	cp -r tarball/selftests $tests/iospan
	PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig make -s -C $tests/iospan install \
		INSTALL_PATH="$scratch/collection"
	diff <(cd tarball/selftests && ls -- *.sh) <(cd collection && ls -- *.sh)
}

steps the_tarball_traces a_clone_traces c_and_cxx_build_with_pkg_config uninstall_leaves_no_file \
	the_selftests_build_in_a_kernel_tree
