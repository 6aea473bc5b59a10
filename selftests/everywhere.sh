#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The same answers on every filesystem, device stack and interface, judged by fio's own counts.
#
# shellcheck disable=SC2016

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"

# Sets $node to format, and the names that iospan must give: $mounted, and those at the $bottom.
make_stack() {
	node=/dev/vda mounted=vda bottom=vda
	case $1 in
	virtio)		;;
	partition)	node=/dev/vda1 mounted=vda1
			partition /dev/vda 2048 ;;
	linear)		node=/dev/mapper/linear mounted=dm-0
			mapped_disk linear '0 1048576 linear /dev/vda 2048' ;;
	crypt)		node=/dev/mapper/crypt mounted=dm-0
			crypt_disk ;;
	raid1)		node=/dev/md0 mounted=md0 bottom='vda vdb'
			mirror ;;
	# Of the writes that a loop device merges, only the first is followed further.
	loop)		node=/dev/loop0 mounted=loop0 bottom=vda
			need loop
			FS=ext4 filesystem /dev/vda '' "$T/backing"
			truncate -s 320M "$T/backing/image"
			losetup --direct-io=on $node "$T/backing/image"
			defer losetup -d $node ;;
	split)		tune /sys/block/vda/queue/max_sectors_kb 32 ;;
	nvme-*)		node=/dev/nvme0n1 mounted=nvme0n1 bottom=nvme0n1
			need bfq kyber-iosched
			put /sys/block/nvme0n1/queue/scheduler "${1#nvme-}"
			defer put /sys/block/nvme0n1/queue/scheduler none ;;
	*)		fail "no stack $1"
	esac
}

# Sets $linked if its writes must be linked to their I/O, and $direct to the modes that it has.
make_filesystem() {
	linked=true direct='0 1'
	case $1 in
	ext4 | xfs | btrfs | f2fs)
			FS=$1 filesystem "$node" ;;
	ext4-writeback | ext4-journal)
			filesystem "$node" "data=${1#ext4-}" ;;
	ext4-nojournal)	format "$node" -O ^has_journal
			mount_fs "$node" ;;
	ext4-fast_commit)
			format "$node" -O fast_commit
			mount_fs "$node" ;;
	vfat)		linked=false
			FS=$1 filesystem "$node" ;;
	tmpfs)		linked=false direct=0 mounted=''
			FS=tmpfs mount_fs tmpfs ;;
	overlay)	need overlay
			filesystem "$node" '' "$T/layers"
			mkdir "$T"/layers/{lower,upper,work}
			attach /mnt -t overlay overlay \
				-o "lowerdir=$T/layers/lower,upperdir=$T/layers/upper,workdir=$T/layers/work" ;;
	raw)		;;
	*)		fail "no filesystem $1"
	esac
}

# One fio, with a job for each interface.  Jobs are told apart by file, or else by offset.
case_fio() {
	local jobs=() engine mode offset=0 job

	make_stack "$2"
	make_filesystem "$1"
	for engine in psync libaio io_uring; do
		for mode in $direct; do
			job=$engine-$mode
			jobs+=(--name="$job" --ioengine="$engine" --direct="$mode" --stonewall)
			[ $engine = psync ] || jobs+=(--iodepth=4)
			if [ "$1" = raw ]; then
				jobs+=(--filename="$node" --offset=$((offset++ << 24)))
			else
				jobs+=(--filename="/mnt/$job")
			fi
		done
	done
	traced -- fio --thread --output-format=json --rw=write --size=768k --bsrange=4k-128k \
		--fallocate=none --create_on_open=1 --end_fsync=1 "${jobs[@]}" \
		2> /dev/null | cat > "$T/fio"

	check "$OUT" --slurpfile fio "$T/fio" --arg mounted "$mounted" --arg bottom "$bottom" \
		--argjson linked $linked \
		'none lost' 'summary.lost | is(0)' \
		'nothing else was written' 'writes | length | is(total($fio[0].jobs[].write.total_ios))' \
		'calls, bytes and interface of each job' '$fio[0].jobs[] as $job | $job["job options"] as $options |
			writes | map(select(.path == $options.filename or $options.offset) |
				     select((.offset / 16777216 | floor) * 16777216 ==
					    ($options.offset // 0 | tonumber))) |
			[$job.jobname, length, total(.[].result), (map(.interface) | unique)] |
			is([$job.jobname, $job.write.total_ios, $job.write.io_bytes,
			    [{libaio: "aio", io_uring: "io_uring"}[$options.ioengine]]])' \
		'stages add up' 'requests[] | adds_up' \
		'little is unattributed' 'when($linked; requests | share("unattributed") | at_most(2))' \
		'the mounted device' 'when($mounted != ""; writes[].device | is($mounted))' \
		'the bottom device' 'when($linked; [writes[].ios[]?.device] - ["loop0"] | unique |
			is($bottom | split(" ")))' \
		'99% of bytes are linked' 'when($linked; writes |
			total(.[] | [.result, total(.ios[]? | select(.op == "write").bytes)] | min) * 100 /
			total(.[].result) | at_least(99))' \
		'and not to the same few I/Os' 'when($linked; writes | total(.[].result) as $bytes |
			[.[].ios[]? | select(.op == "write")] | unique_by(.id) | total(.[].bytes) |
			at_least($bytes * 0.99))' \
		'all is durable in the end' 'when($linked; writes[].durability.state | is("durable"))'
}

# The writer has its own pids, mounts, root, cgroup root and users.
case_container() {
	filesystem /dev/vda
	mkdir /mnt/volume
	cgroup victim
	traced -- "$LIB/confined" unshare --user --map-root-user --pid --fork --mount --cgroup --net \
		sh -ec 'read -r pid _ < /proc/self/stat; echo "$pid"
			mount --bind /mnt/volume /run
			exec dd if=/dev/zero of=/run/file bs=4k count=3 status=none' | cat > "$T/pid"
	check "$OUT" --argjson pid "$(< "$T/pid")" \
		'pids, cgroup and path' 'writes | map([.pid, .ns_pid, .cgroup, .path, .device]) |
			is([range(3) | [$pid, 1, "/victim", "/run/file", "vda"]])'
}

# module_comes_and_goes FILESYSTEM
case_module_comes_and_goes() {
	FS=$1
	format /dev/vda
	[ ! -d "/sys/module/$FS" ] || await "rmmod $FS"
	! grep -qw "$FS" /proc/filesystems || skip "$FS is built in"
	modprobe -q crc32c_generic || :
	traced --comm dd -- sh -ec 'for round in 1 2; do
			modprobe "$0"
			mount -t "$0" /dev/vda /mnt
			dd if=/dev/zero of=/mnt/$round bs=4k count=5 conv=fsync status=none
			umount /mnt
			rmmod "$0"
		done' "$FS"
	check "$OUT" 'both rounds are seen' 'requests | length | is(12)' \
		'by its own hooks' 'writes[].stages | has("fs.cpu") and has("cache.cpu")' \
		'to the end' 'writes[] | [.durability.state, (.ios | length > 0)] | is(["durable", true])'
}

# A hook names its function in text, which no compiler checks.
case_every_hook_is_found() {
	modprobe -q crc32c_generic || :
	need ext4 xfs btrfs f2fs dm-mod
	iospan run -o /dev/null -- iospan status --json | cat > "$OUT"
	check "$OUT" 'there are many' '.[0].hooks | length | at_least(80)' \
		'none is missing' '.[0].hooks | map(select(.state == "missing").name) | is([])'
}

filesystems=(ext4 ext4-{writeback,journal,nojournal,fast_commit} xfs btrfs overlay raw vfat f2fs)
stacks=(partition linear crypt raid1 loop split nvme-{none,mq-deadline,kyber,bfq})
cases=('module_comes_and_goes '{ext4,xfs,btrfs,f2fs} every_hook_is_found container
       'fio tmpfs virtio')
for filesystem in "${filesystems[@]}"; do
	cases+=("fio $filesystem virtio")
done
for stack in "${stacks[@]}"; do
	cases+=("fio ext4 $stack")
	! is_long_run || cases+=("fio "{xfs,btrfs,raw}" $stack")
done
keep_hooks_attached
run_cases "${cases[@]}"
