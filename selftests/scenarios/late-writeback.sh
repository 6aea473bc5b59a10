# SPDX-License-Identifier: GPL-2.0
#
# The write returns at once and the writer exits. Some seven seconds later a kworker writes the data,
# and the next periodic commit makes it durable. Judged on the durability clock, after lingering.
stage=cache.dirty
clock=durability
linger=11
FS=ext4

setup() {
	flush_after 700 50
	filesystem /dev/vda commit=1
	touch /mnt/victim.dat
	sync -f /mnt
	cast victim dd
}

victim=("${overwrite[@]}" bs=64k count=1)
