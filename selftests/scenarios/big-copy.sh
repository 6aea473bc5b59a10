# SPDX-License-Identifier: GPL-2.0
#
# Large overwrites of cached pages: nothing to do but copy.
stage=cache.cpu

setup() {
	filesystem /dev/vda
	fill /mnt/victim.dat 32
	cast victim dd
}

victim=("${overwrite[@]}" bs=1M count=32)
