#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# vm: --icount
#
# etcd shares its disk with a backup, and its WAL syncs wait behind the backup's writes.

# shellcheck source=selftests/diagnoses/lib.sh
. "$(dirname "$0")/lib.sh"

readonly ETCD=http://127.0.0.1:2379

# benchmark RECORDING: fifty puts a second.
benchmark() {
	spawn client curl -sf --rate 50/s -d '{"key": "a2V5", "value": "dmFsdWU="}' \
		"$ETCD/v3/kv/put?[1-100000]" > /dev/null
	shown iospan record -o "$1" --comm etcd --op fdatasync --duration 20s
	hush client
}

case_etcd() {
	local threads

	cd $T
	servers
	disk /mnt
	spawn etcd etcd --data-dir /mnt/etcd 2> $T/server.log
	await "curl -sf $ETCD/health > /dev/null" 3600

	cast backup fio
	spawn batch $T/backup --name=backup --thread --filename=/mnt/backup.tar --size=16m \
		--rw=write --bs=1m --fsync=8 --rate=8m --time_based --runtime=1h > /dev/null
	await '[ -s /mnt/backup.tar ]' 3600

	benchmark before.iospan
	diagnose block.queue '[.comm, .cgroup] | is(["backup", "/batch"])'

	mapfile -t threads < $CGROUPS/batch/cgroup.threads
	shown ionice -c idle -p "${threads[@]}"
	benchmark after.iospan
	compare block.queue .percentiles_ns.p99
}

run_cases etcd
