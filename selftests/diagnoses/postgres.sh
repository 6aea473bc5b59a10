#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# vm: --icount
#
# PostgreSQL under pgbench: commits stall whenever a checkpoint fills the disk's queue.

# shellcheck source=selftests/diagnoses/lib.sh
. "$(dirname "$0")/lib.sh"

export PGDATA=/mnt/data/pg PGHOST=/tmp PGDATABASE=postgres PGUSER=nobody

as_nobody() { setpriv --reuid nobody --regid nogroup --clear-groups "$@"; }

start_server() {
	spawn db as_nobody postgres -k $PGHOST -h '' -c autovacuum=off 2>> $T/server.log
	await 'pg_isready -q' 3600
}

# benchmark RECORDING: a checkpoint every second stands in for one every five minutes.
benchmark() {
	spawn checkpoints psql -q -f <(echo 'checkpoint \watch 1') > /dev/null
	shown iospan record -o "$1" --path $PGDATA/pg_wal --op fdatasync --duration 4s &
	pgbench -n -N -M prepared --random-seed=1 -T 4 2>&1 | grep -E '^(tps|latency)'
	wait $!
	hush checkpoints
}

case_postgres() {
	local checkpointer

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

	benchmark before.iospan
	checkpointer=$(pgrep -f 'postgres: checkpointer')
	shown ps -o pid,args -p "$checkpointer"
	diagnose block.queue ".pid | is($checkpointer)"

	as_nobody pg_ctl -s stop
	mv $PGDATA/pg_wal /mnt/wal/
	ln -s /mnt/wal/pg_wal $PGDATA/
	sync
	start_server
	benchmark after.iospan
	compare block.queue .max_ns
}

run_cases postgres
