#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# vm: --icount
#
# A log that syncs each record shares a journal with a job that makes and removes directories.

# shellcheck source=selftests/diagnoses/lib.sh
. "$(dirname "$0")/lib.sh"

# benchmark RECORDING FIO_OPTION...: 200 records of 4 KiB, each synced.
benchmark() {
	shown iospan record -o "$1" -- ./logger --name=log --thread --filename=/mnt/app.log \
		--rw=write --bs=4k --size=800k --thinktime=10ms --output=/dev/null "${@:2}"
}

# Twice a second, a tree of 500 directories comes and goes.
build() {
	while :; do
		$T/builder -p /mnt/tree/{1..500}
		rm -r /mnt/tree
		pause 0.5
	done
}

case_log() {
	cd $T
	disk /mnt
	cast logger fio
	cast builder mkdir
	spawn ci build

	benchmark before.iospan --file_append=1 --fallocate=none --create_on_open=1 --fsync=1
	diagnose summary.slowest.verdict 'the stage' '.stage | is("fs.journal.commit.log")' \
		'the culprit' '.culprit | [.comm, .cgroup] | is(["builder", "/ci"])'

	mv /mnt/app.log{,.1}
	fill /mnt/app.log 1
	benchmark after.iospan --fdatasync=1
	compare .percentiles_ns.p99
}

run_cases log
