# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# row NAME SUBJECT PEER TARGET TITLE COMMAND...
#
# SUBJECT and PEER are tracers of tracers.sh; TRACER@ROW is a tracer's figure in another row.
# TARGET is a ratio to the peer if it has a slash, and otherwise a bound on the figure.
# COMMAND, from measures.sh, prints a figure and the number of requests that it made.

section costs added 'Instructions added to an operation, ext4 on null_blk'
row overwrite	iospan	ext4slower	1/3	'cached overwrite'	workload overwrite
row append	iospan	ext4slower	1/2	'cached append'		workload -n 4000 append
row direct	iospan	three		1/2	'O_DIRECT write'	workload -n 3000 direct
row commit	iospan	three		1/2	'append + fdatasync'	workload -n 400 commit
row getppid	iospan	three		120	'getppid (bystander)'	workload getppid
row null	iospan	three		220	'/dev/null write (bystander)' workload null
row pipe	iospan	three		900	'pipe round trip (bystander)' workload -n 2000 pipe
row idle	loaded	-		1	'overwrite, loaded, no session' workload overwrite

section hooks added 'Instructions added to a cached overwrite'
row 1b		iospan	ext4slower	1/2	'1 B'			workload -b 1 overwrite
row 1m		iospan	ext4slower	1/2	'1 MiB'			workload -b 1048576 -k 4 -n 500 overwrite
row xfs		iospan	xfsslower	1/2	'xfs'			on xfs overwrite
row btrfs	iospan	btrfsslower	1/2	'btrfs'			on btrfs -n 3000 overwrite
row tmpfs	iospan	ext4slower@overwrite 1/2 'tmpfs'		on tmpfs overwrite
row uring	iospan	ext4slower	1/2	'io_uring'		workload -n 2000 uring
row deep	iospan	ext4slower	1/2	'100 directories deep'	deep overwrite
row sessions	eight	ext4slower	1/1	'8 sessions'		workload overwrite
row rejected	filtered ext4slower	1/4	'rejected by the filter' rejected overwrite
row f-getppid	filtered -		120	'getppid, filtered session' workload getppid
row f-null	filtered -		220	'/dev/null, filtered session' workload null
row f-pipe	filtered -		900	'pipe, filtered session' workload -n 2000 pipe
row counters	counters perf-event	1/4	'counters on'		counting
row span	iospan	perf-event@counters -	'a span opened and closed' workload -n 2000 span
row span-off	loaded	-		-	'a span, with no session' workload span

section growth added 'Instructions added as files and threads multiply'
row files-10	iospan	ext4slower	1/2	'10 dirty files'	dirty_files 10
row files-10k	iospan	ext4slower	1/2	'10,000 dirty files'	dirty_files 10000
row files-100k	iospan	iospan@files-10	5/4	'100,000 dirty files'	dirty_files 100000
row threads	iospan	iospan@overwrite 5/4	'1,000 threads'		workload -t 1000 -k 1 -n 100000 overwrite

section programs added 'Instructions added to a transaction'
row fio		iospan	three		1/2	'fio, random writes, fsync each 32' fio_writes
row sqlite	iospan	three		1/2	'SQLite, WAL, synchronous=FULL' sqlite_inserts
row pgbench	iospan	three		1/2	'pgbench, TPC-B'	pgbench_transactions

section readers added 'Instructions added to a cached overwrite when each is kept, reader included'
row record	record	ext4slower-all	1/3	'iospan record'		keeping
row record-raw	record@record trace-cmd	1/1	'iospan record'		keeping
row trace	trace	ext4slower-all	1/1	'iospan trace --json'	keeping

section queries absolute 'Thousands of instructions, with full tables'
row totals	iospan	-		-	'iospan_totals_get()'	asking
row stat	iospan	-		-	'iospan stat --json'	querying stat --json
row stat-file	iospan	-		-	'iospan stat --by file --json' querying stat --by file --json
row scrape	iospan	-		-	'a Prometheus scrape'	scraping
row start-up	iospan	ext4slower	1/1	'iospan run -- true, from insmod' starting busy 1000

section waiting absolute 'Milliseconds of emulated wall time'
row start-wall	iospan	ext4slower	1/1	'iospan run -- true, from insmod' starting elapsed 1000000

section memory absolute 'KiB of kernel memory, two CPUs'
row loaded	loaded	-		1024	'loaded, no session'	holding
row session	iospan	-		32768	'default session'	holding
row reported	iospan	iospan@session	-	'as iospan status has it' holding reported

section wall absolute 'Emulated nanoseconds for an overwrite, a host thread for each of two CPUs'
row wall-1	iospan	none		-	'one writer'		workload -n 200000 overwrite
row wall-2	iospan	none		-	'two writers, a file each' workload -t 2 -n 400000 overwrite

# These commands are of offline.sh, on the host.
section offline absolute 'Reading a recording on the host: ms, or KiB'
for count in ${OFFLINE:-10000 10000000}; do
	row "size-$count" record trace-cmd 1/2 "$count writes: file size" file_size "$count"
	row "report-$count" record trace-cmd 1/2 '  report' reading "$count" report
	for format in jsonl csv chrome otlp folded; do
		row "$format-$count" record "trace-cmd@report-$count" 1/2 "  export $format" \
			reading "$count" export --format $format
	done
	row "rss-$count" record trace-cmd - '  peak memory of report' peak_memory "$count" report
done
