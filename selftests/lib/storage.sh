# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Disks, filesystems and files.  Each lasts until the end of the case that made it.

FS=ext4

# need MODULE...
need() {
	local module

	for module; do
		[ -d "/sys/module/${module//-/_}" ] || modprobe "$module" ||
			skip "this kernel has no $module"
	done
}

# null_disk MS [ATTRIBUTE=VALUE...]: /dev/nullb0, 512 MiB, takes MS for each request.
# A second is /dev/nullb1.
null_disk() {
	local disk=nullb0 dir pair

	[ ! -e /sys/block/$disk ] || disk=nullb1
	dir=/sys/kernel/config/nullb/$disk
	[ -d "${dir%/*}" ] || modprobe null_blk nr_devices=0
	mkdir $dir
	defer rmdir $dir
	for pair in size=512 memory_backed=1 irqmode=2 completion_nsec=$(($1 * 1000000)) \
		    "${@:2}" power=1; do
		put "$dir/${pair%=*}" "${pair#*=}"
	done
	put /sys/block/$disk/queue/scheduler none
	put /sys/block/$disk/queue/wbt_lat_usec 0
}

# Its node appears before it can be opened, and before its place in sysfs.
await_scsi_disk() { await '[ -e /sys/block/sda/queue ] && (: < /dev/sda) 2> /dev/null'; }

# queueing_disk: /dev/sda, which takes 32 requests at once and passes them to /dev/nullb0.  If that
# serves one at a time, /dev/sda queues inside itself, as most real disks do.
queueing_disk() {
	local store=/sys/kernel/config/target/core/iblock_0/disk
	local port=/sys/kernel/config/target/loopback/naa.5001405000000001/tpgt_1

	need sd_mod target_core_mod target_core_iblock tcm_loop
	mkdir -p $store $port/lun/lun_0
	defer rmdir $port/lun/lun_0 $port ${port%/*} $store ${store%/*}
	put $store/control udev_path=/dev/nullb0
	put $store/enable 1
	put $port/nexus naa.5001405000000002
	ln -s $store $port/lun/lun_0/disk
	defer rm $port/lun/lun_0/disk
	await_scsi_disk
	put /sys/block/sda/device/queue_depth 32
}

# cached_disk: /dev/sda, with a volatile cache.
cached_disk() {
	need sd_mod
	modprobe scsi_debug dev_size_mb=320 delay=0
	defer await 'rmmod scsi_debug 2> /dev/null'
	await_scsi_disk
}

# From now on /dev/sda takes 32 ms for a write and 400 ms for a flush: scsi_debug counts
# "delay" in jiffies, but in twentieths of a second for SYNCHRONIZE CACHE.
slow_cache() {
	local delay=/sys/bus/pseudo/drivers/scsi_debug/delay

	await "put $delay 8"
	defer await "put $delay 0"
}

# mapped_disk NAME TABLE [SUSPEND_OPTION...]: /dev/mapper/NAME.  Call it again to change the table.
mapped_disk() {
	if [ -e "/dev/mapper/$1" ]; then
		dmsetup reload "$1" --table "$2"
		dmsetup resume "${@:3}" "$1"
	else
		need dm-mod
		dmsetup create "$1" --table "$2"
		defer dmsetup remove --retry "$1"
		[ -e "/dev/mapper/$1" ] || dmsetup mknodes "$1"
	fi
}

# delay_disk READ_MS WRITE_MS: /dev/mapper/slow over /dev/vda.  Call it again to change the delays.
delay_disk() {
	need dm-delay
	mapped_disk slow "0 1048576 delay /dev/vda 0 $1 /dev/vda 0 $2"
}

# format DEVICE [MKFS_OPTION...]: a new $FS, of at most 512 MiB if it is ext4.
format() {
	local kib

	case $FS in
	ext4)	kib=$(($(blockdev --getsz "$1") / 2))
		mkfs.ext4 -qF -b 4096 -E nodiscard,lazy_itable_init,lazy_journal_init "${@:2}" \
			"$1" $((kib < 524288 ? kib : 524288))k ;;
	xfs)	mkfs.xfs -qfK "${@:2}" "$1" ;;
	btrfs)	mkfs.btrfs -qfK -m single "${@:2}" "$1" ;;
	f2fs)	mkfs.f2fs -qf -t 0 "${@:2}" "$1" ;;
	vfat)	need nls_cp437 nls_ascii nls_utf8
		mkfs.vfat -I "${@:2}" "$1" ;;
	esac > "$T/.mkfs" 2>&1 || fail "cannot format $1: $(< "$T/.mkfs")"
}

# attach DIRECTORY MOUNT_ARGUMENT...: mount.  The case may detach it early.
attach() {
	[ -d "$1" ] || mkdir -p "$1"
	defer detach_above "$1" "$(mounts_on "$1")"
	mount "${@:2}" "$1"
}

mounts_on() {
	local count=0 point

	while read -r _ point _; do
		[ "$point" != "$1" ] || count=$((count + 1))
	done <<< "$(< /proc/mounts)"
	echo $count
}

detach_above() { (($(mounts_on "$1") <= $2)) || umount "$1"; }

# mount_fs DEVICE [MOUNT_OPTIONS [DIRECTORY]]: with no background work of its own.
mount_fs() {
	local flags=noatime${2:+,$2}

	[ "$FS" != ext4 ] || flags+=,noinit_itable
	# Later kernels have no such module.
	modprobe -q crc32c_generic || :
	[ "$FS" = tmpfs ] || need "$FS"
	attach "${3:-/mnt}" -t "$FS" -o "$flags" "$1"
}

# filesystem DEVICE [MOUNT_OPTIONS [DIRECTORY]]: a new $FS on /mnt.
filesystem() {
	format "$1"
	mount_fs "$@"
}

# fill FILE MIB: allocated, written, committed and cached.
fill() {
	dd if=/dev/zero of="$1" bs=1M count="$2" conv=fsync status=none
	sync -f "$1"
}

evict() { dd if="$1" iflag=nocache count=0 status=none; }

# in_flight DISK: how many requests it is serving.
in_flight() {
	local reads writes

	read -r reads writes < "/sys/block/$1/inflight"
	echo $((reads + writes))
}

# What awaits or is under writeback on the whole machine.
dirty_kib() {
	[[ $(< /proc/meminfo) =~ Dirty:\ +([0-9]+).*Writeback:\ +([0-9]+) ]]
	echo $((BASH_REMATCH[1] + BASH_REMATCH[2]))
}

# flush_after EXPIRY_CENTISECONDS PERIOD_CENTISECONDS: the periodic flush.
flush_after() {
	tune /proc/sys/vm/dirty_expire_centisecs "$1"
	tune /proc/sys/vm/dirty_writeback_centisecs "$2"
}

# flush_often EXPIRY_SECONDS: the flusher of /mnt looks five times a second.  Its timer keeps
# the old period until it has run once.
flush_often() {
	flush_after $(($1 * 100)) 20
	put /mnt/.kick 1
	sync -f /mnt
}

# commit_every SECONDS: for the $FS that is next mounted, with $COMMIT among its options.
commit_every() {
	COMMIT=commit=$1
	[ "$FS" = xfs ] || return 0
	# shellcheck disable=SC2034
	COMMIT=''
	need xfs
	tune /proc/sys/fs/xfs/xfssyncd_centisecs $(($1 * 100))
}

# dirty_limits BACKGROUND_MIB THROTTLE_MIB.  Writing a ratio is what clears a limit in bytes.
dirty_limits() {
	local vm=/proc/sys/vm

	defer put $vm/dirty_background_ratio "$(< $vm/dirty_background_ratio)"
	defer put $vm/dirty_ratio "$(< $vm/dirty_ratio)"
	put $vm/dirty_background_bytes $(($1 << 20))
	put $vm/dirty_bytes $(($2 << 20))
}

# partition DISK SECTOR: its first partition, of 512 MiB from there.
partition() {
	addpart "$1" 1 "$2" 1048576
	defer delpart "$1" 1
}

# mirror: /dev/md0, RAID1 over /dev/vda and /dev/vdb.
mirror() {
	need raid1
	mdadm --create /dev/md0 --quiet --run --level=1 --raid-devices=2 --size=400M --bitmap=none \
		--assume-clean /dev/vda /dev/vdb 2> "$T/.mdadm" || fail "$(< "$T/.mdadm")"
	defer mdadm --zero-superblock /dev/vda /dev/vdb
	defer await 'mdadm --quiet --stop /dev/md0'
}

# crypt_disk: /dev/mapper/crypt over /dev/vda.
crypt_disk() {
	need dm-crypt xts ecb
	mapped_disk crypt "0 1048576 crypt aes-xts-plain64 $(printf %032d 1 2) 0 /dev/vda 0"
}
