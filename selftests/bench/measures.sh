# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# In the guest: the commands of rows.sh.  $tracer is what is being measured.

readonly KEPT=100000

# filesystem TYPE: mounted at /mnt/TYPE, on a null_blk disk that completes at once.
# ext4 has no checksums: the emulated CPU lacks the instruction that makes them cheap.
filesystem() {
	local disk=/sys/kernel/config/nullb/$1 pair

	[ ! -d "/mnt/$1" ] || return 0
	mkdir "/mnt/$1"
	[ "$1" != tmpfs ] || return 0
	modprobe null_blk nr_devices=0
	mkdir "$disk"
	for pair in size=2048 memory_backed=1 irqmode=0 power=1; do
		echo "${pair#*=}" > "$disk/${pair%=*}"
	done
	echo none > "/sys/block/$1/queue/scheduler"
	echo 0 > "/sys/block/$1/queue/wbt_lat_usec"
	case $1 in
	ext4)	mkfs.ext4 -q -b 4096 -N 250000 -O ^metadata_csum -J size=16 -E lazy_itable_init=0 "/dev/$1" ;;
	*)	modprobe "$1" && "mkfs.$1" -qK "/dev/$1"
	esac > /dev/null
	mount -o noatime "/dev/$1" "/mnt/$1"
	# Once around the journal, since null_blk allocates a block when it is first written.
	[ "$1" != ext4 ] || workload -r 1 -n 1000 commit > /dev/null
}

workload() { "$IOSPAN_BUILD/bench/workload" -d /mnt/ext4 "$@"; }
on() { workload -d "/mnt/$1" "${@:2}"; }
rejected() { workload "$@" | cut -d ' ' -f 1; }

deep() {
	local dir

	dir=/mnt/ext4$(printf '/directory%d' {1..100})
	mkdir -p "$dir"
	workload -d "$dir" "$@"
}

counting() {
	if [ "$tracer" = perf-event ]; then workload -n 2000 counted; else workload overwrite; fi
}

# The files stay dirty throughout.
dirty_files() {
	local before

	before=$(sysctl vm.dirty_{background_ratio,ratio,expire_centisecs} | tr -d ' ')
	sysctl -q vm.dirty_{background_ratio=50,ratio=60,expire_centisecs=360000}
	mkdir -p "/mnt/ext4/$1"
	workload -d "/mnt/ext4/$1" -f "$1" -k 1 -n 20000 scatter
	sysctl -q -p - <<< "$before"
}

# spent COUNT COMMAND...: what everything ran meanwhile, for each of COUNT.
spent() {
	local before

	before=$(busy)
	"${@:2}" > /dev/null
	echo $((($(busy) - before) / $1))
}

# steady COUNT COMMAND...: the median of three, after a run that fills the caches.
steady() {
	"${@:2}" > /dev/null
	{ spent "$@"; spent "$@"; spent "$@"; } | sort -n | sed -n 2p
}

fio_writes() {
	echo "$(steady 16384 fio --name=bench --filename=/mnt/ext4/fio --size=16M --io_size=64M \
		--rw=randwrite --bs=4k --fsync=32 --invalidate=0 --thread --minimal)" 65536
}

sqlite_run() {
	rm -f /mnt/ext4/sqlite*
	sqlite3 /mnt/ext4/sqlite < /run/inserts.sql
}

sqlite_inserts() {
	{
		echo 'pragma journal_mode=wal; pragma synchronous=full; create table t(k, v);'
		seq -f 'insert into t values(%g, randomblob(200));' 1000
	} > /run/inserts.sql
	echo "$(steady 1000 sqlite_run)" 8000
}

as_nobody() { setpriv --reuid nobody --regid nogroup --clear-groups env -C / "$@"; }

pgbench_transactions() {
	local bin data=/mnt/ext4/postgres

	bin=$(echo /usr/lib/postgresql/*/bin)
	export PGHOST=/tmp PGDATABASE=postgres PGUSER=nobody
	if [ ! -d $data ]; then
		install -d -o nobody $data
		as_nobody "$bin/initdb" -N -A trust --no-locale $data
		echo 'autovacuum = off' >> $data/postgresql.conf
	fi > /dev/null
	as_nobody "$bin/pg_ctl" -s -D $data -t 9999 -l $data/log -o "-k /tmp -h ''" start
	"$bin/pgbench" -iq 2> /dev/null
	echo "$(steady 500 "$bin/pgbench" -n -M prepared --random-seed=1 -t 500 2> /dev/null)" 4000
	as_nobody "$bin/pg_ctl" -s -D $data -t 9999 stop
}

write_and_stop() {
	workload -r 1 -n "$1" overwrite
	stop_children
}

# From the first write until the reader has exited, less the same with a single write.
keeping() {
	local few many

	workload -r 1 -n 1 overwrite > /dev/null
	attach "$tracer"
	spent 1 write_and_stop 1 > /run/few
	detach
	attach "$tracer"
	spent 1 write_and_stop $KEPT > /run/many
	read -r few < /run/few
	read -r many < /run/many
	echo "$(((many - few) / KEPT)) $KEPT $(kept_count "$RECORDING")"
	detach
}

# A session with more processes and files than its tables have rows for.
full_tables() {
	local i

	iospan start > /dev/null
	mkdir -p /mnt/ext4/full
	workload -d /mnt/ext4/full -f 3000 -k 1 -r 1 scatter
	for i in {1..600}; do (echo > "/mnt/ext4/full/$i"); done
	sync
} > /dev/null

# thousands COMMAND...: of instructions.
thousands() { steady 1000 "$@"; }

asking() {
	full_tables
	workload -n 20 query | awk '{ print $1 / 1000 }'
	detach
}

querying() {
	full_tables
	thousands iospan "$@"
	detach
}

# Less what curl itself needs to be turned away.
scraping() {
	local curl=(curl -s http://127.0.0.1:9000/metrics) refused

	full_tables
	refused=$(thousands eval "${curl[*]} || true")
	spawn "${curl[*]} > /dev/null" iospan serve --listen 127.0.0.1:9000
	echo $(($(thousands "${curl[@]}" -f) - refused))
	detach
}

elapsed() { echo "${EPOCHREALTIME/.}000"; }

# starting CLOCK UNIT: by busy or elapsed, the second time.  ext4slower is timed to its first line.
starting() {
	local start end

	for _ in warm measured; do
		start=$($1)
		if [ "$tracer" = ext4slower ]; then
			exec 3< <(exec env --default-signal=INT stdbuf -oL ext4slower)
			children+=($!)
			read -r -u 3
		else
			iospan run -- true 2> /dev/null
		fi
		end=$($1)
		detach
	done
	echo $(((end - start) / $2))
}

# KiB that the kernel cannot give back: slab, vmalloc, per-CPU areas and whole pages.
held_kib() {
	sync
	echo 3 > /proc/sys/vm/drop_caches
	sleep 2
	awk '/^MemTotal/ { sum += $2 } /^(MemFree|Buffers|Cached|AnonPages|SReclaimable):/ { sum -= $2 }
		/^ *count:/ { sum -= $2 * 4 } END { print sum }' /proc/meminfo /proc/zoneinfo
}

holding() {
	local before

	workload overwrite > /dev/null
	held_kib > /dev/null
	before=$(held_kib)
	attach "$tracer"
	workload overwrite > /dev/null
	if [ "${1:-}" = reported ]; then
		iospan status --json | jq '.memory_bytes / 1024 | floor'
	else
		echo $(($(held_kib) - before))
	fi
	detach
}

# capture TRACER COUNT: make $RECORDING.  trace-cmd needs a buffer of 256 MiB to lose nothing.
capture() {
	local writer=("$IOSPAN_BUILD/bench/workload" -d /mnt/ext4 -r 1 -n "$2" overwrite)

	filesystem ext4
	cd /run || return
	if [ "$1" = record ]; then
		iospan record -o "$RECORDING" -- "${writer[@]}"
	else
		trace-cmd record -b 262144 -o "$RECORDING" "${EVENTS[@]/#/-e}" -F "${writer[@]}"
	fi > /dev/null 2>&1
}
