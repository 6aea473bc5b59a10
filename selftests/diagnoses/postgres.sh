#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# vm: --icount
#
# PostgreSQL under pgbench: commits stall whenever a backup or a checkpoint fills the disk's queue.
#
# shellcheck disable=SC2016

# shellcheck source=selftests/diagnoses/lib.sh
. "$(dirname "$0")/lib.sh"

export PGDATA=/mnt/data/pg PGHOST=/tmp PGDATABASE=postgres PGUSER=nobody

as_nobody() { setpriv --reuid nobody --regid nogroup --clear-groups "$@"; }

start_server() {
	spawn db as_nobody postgres -k $PGHOST -h '' -c autovacuum=off 2>> $T/server.log
	await 'pg_isready -q' 3600
}

database() {
	cd $T
	servers
	disk /mnt/data
	disk /mnt/wal
	chown nobody /mnt/{data,wal}
	quietly as_nobody initdb -N -A trust --no-locale
	start_server
	pgbench -iq 2> $T/pgbench.log
	psql -qc checkpoint
	sync
}

# benchmark NAME: into NAME.iospan, with pgbench's mean latency in NAME.ms.
benchmark() {
	shown iospan record -o "$1.iospan" --path $PGDATA/pg_wal --op fdatasync --duration 4s &
	pgbench -n -N -M prepared --random-seed=1 -T 4 2>&1 | sed -nE 's/^latency average = (.*) ms/\1/p' > "$1.ms"
	wait $!
}

# The database is copied over and over, to the same disk.
case_backup() {
	database
	spawn batch bash -c 'while :; do
			tar -cf /mnt/data/backup.tar -C "$0" base 2> /dev/null
			sync /mnt/data/backup.tar
		done' $PGDATA
	await '[ -s /mnt/data/backup.tar ]' 3600

	benchmark before
	diagnose summary.verdict 'the culprit' '.culprit | [.thread, .cgroup, .doing.path] |
		is(["tar", "/batch", "/mnt/data/backup.tar"])'
	follow_advice
	# The kernel takes a few rounds to see that the file is now another cgroup's.
	pause 15
	benchmark after
	compare .max_ns
	improved "a transaction, in ms" "$(< before.ms)" "$(< after.ms)" 2
}

# A checkpoint every second stands in for one every five minutes.
checkpointing() {
	spawn checkpoints psql -q -f <(echo 'checkpoint \watch 1') > /dev/null
	benchmark "$1"
	hush checkpoints
}

case_checkpoints() {
	local checkpointer

	database
	checkpointing before
	checkpointer=$(pgrep -f 'postgres: checkpointer')
	shown ps -o pid,args -p "$checkpointer"
	diagnose summary.slowest.verdict 'the culprit' ".culprit.pid | is($checkpointer)" \
		'the remedy' '.advice | contains("to another disk")'

	as_nobody pg_ctl -s stop
	mv $PGDATA/pg_wal /mnt/wal/
	ln -s /mnt/wal/pg_wal $PGDATA/
	sync
	start_server
	checkpointing after
	compare .max_ns
	improved "a transaction, in ms" "$(< before.ms)" "$(< after.ms)" 1.3
}

run_cases backup checkpoints
