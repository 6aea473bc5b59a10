#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A culprit is proved by stopping it.  Each victim runs alone, and then beside each neighbour.  A
# bystander writes a little throughout.  The truth is the victim's own clock.
#
# SEED draws the disk's speed and everyone's sizes and pauses.
#
# shellcheck disable=SC2016

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"

MIXES=/tmp/mixes

# draw NAME LOW HIGH: not in a subshell, which would seed itself afresh.
draw() { printf -v "$1" %d $(($2 + RANDOM % ($3 - $2 + 1))); }

# Each is the arguments of lib/player.
draw_players() {
	local a b c d pause

	draw a 1 4; draw b 2 6; draw c 2 8; draw pause 10 40
	declare -gA victims=(
		[log]="log /mnt/new $((a * 4)) 1 $pause"
		[table]="table /mnt/victim 4 $b $pause"
		[direct]="direct /mnt/victim $((c * 4)) 1 $pause"
		[dsync]="dsync /mnt/new $a 1 $pause"
		[stream]="stream /mnt/new $((c * 16)) 1 $pause"
	)
	draw a 2 6; draw b 4 8; draw c 8 24; draw d 16 48; draw pause 100 400
	declare -gA neighbours=(
		[steady]="log /mnt/bulk 256 $a 0"
		[bursts]="log /mnt/bulk 1024 $b $pause"
		[flood]='buffered /mnt/bulk 1024 1 0'
		[reader]="reads /mnt/noisy $((a * 16)) $c 0"
		[direct]="writes /mnt/noisy $((b * 8)) $c 0"
		[checkpoint]="table /mnt/noisy 8 $d 0"
	)
}

# make_disk kernel|device: one that queues there.
make_disk() {
	local ms

	draw ms 3 8
	null_disk 0 hw_queue_depth=1 max_sectors=256 irqmode=2 completion_nsec=$((ms * 1000000))
	disk=nullb0
	if [ "$1" = device ]; then
		queueing_disk
		disk=sda
	else
		long_queue nullb0
	fi
}

# mix VICTIM NEIGHBOUR WHERE
mix() {
	# shellcheck disable=SC2086
	neighbour "$T/noisy" ${neighbours[$2]}
	await '(($(in_flight $disk)))'
	pause 0.3
	# shellcheck disable=SC2086
	traced -- "$T/victim" ${victims[$1]} 2.5 | cat > "$T/beside"
	hush
	rm -f /mnt/bulk
	sync -f /mnt
	query "$OUT" --slurpfile alone "$T/alone" --slurpfile beside "$T/beside" --arg name "$FS $3 $1 $2" '
		summary.verdict as $verdict | ($alone[0] | .inside_ns / .steps) as $step |
		{$name, slowed: ($beside[0] | .inside_ns / .steps / $step),
		 named: ($verdict.culprit.comm // if $verdict.self_inflicted then "itself" else "nobody" end),
		 predicted: (($verdict.culprit.without_ns // summary.latency_ns) / $beside[0].steps / $step)} |
		(.slowed, .predicted) |= (. * 100 | round) / 100' | tee -a $MIXES
}

# mixes FILESYSTEM kernel|device [VICTIM:NEIGHBOUR...]: by default, every pair.
case_mixes() {
	local pairs=("${@:3}") pair last=''

	FS=$1
	RANDOM=$(cksum <<< "${SEED:-1} $1 $2" | cut -c-8)
	draw_players
	make_disk "$2"
	filesystem "/dev/$disk"
	fill /mnt/victim 8
	fill /mnt/noisy 8
	dirty_limits 4 24
	for pair in victim noisy bystander; do cast $pair "$LIB/player"; done
	spawn quiet "$T/bystander" buffered /mnt/bystander 4 1 100
	[ $# -gt 2 ] || pairs=({log,table,direct,dsync,stream}:{steady,bursts,flood,reader,direct,checkpoint})

	for pair in "${pairs[@]}"; do
		# shellcheck disable=SC2086
		[ "${pair%:*}" = "$last" ] || traced -- "$T/victim" ${victims[${pair%:*}]} 1.5 | cat > "$T/alone"
		[ "${pair%:*}" = "$last" ] || check "$OUT" 'alone, nobody is named' 'summary.verdict.culprit | is(null)'
		last=${pair%:*}
		mix "$last" "${pair#*:}" "$2"
	done
}

# One that slows the victim by under a tenth is innocent, though it is the neighbour.
case_verdicts() {
	local JUDGE='map(select(.slowed >= 2)) as $doubled |
		($doubled | map(select(.named == "noisy"))) as $named |
		map(select(.predicted >= 0.5 and .predicted <= 2)) as $close |
		map(select(.named == "bystander" or (.named == "noisy" and .slowed < 1.1) or
			   (.named == "itself" and .slowed >= 2))) as $innocent |'

	query $MIXES "$JUDGE"'"\(length) mixes, of which \($doubled | length) were doubled and " +
		"\($named | length) of those named; \($innocent | length) innocents; \($close | length) predicted"'
	check $MIXES 'most are doubled' "$JUDGE"'($doubled | length) * 2 > length' \
		'the neighbour is named' "$JUDGE"'($named | length) * 100 / ($doubled | length) | at_least(95)' \
		'no innocent is' "$JUDGE"'$innocent | is([])' \
		'the time without it is predicted' "$JUDGE"'($close | length) * 100 / length |
			at_least(if $ENV.IOSPAN_LONG then 80 else 50 end)'
}

# shellcheck source=selftests/lib/planting.sh
. "$LIB/planting.sh"

cases=('mixes ext4 device log:flood log:direct' 'mixes xfs kernel table:reader table:direct'
       'mixes btrfs kernel direct:reader')
! is_long_run || cases=('mixes '{ext4,xfs,btrfs}' '{kernel,device})
keep_hooks_attached
run_cases "${cases[@]}" verdicts
