#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each file in scenarios/ plants one cause of slowness, and iospan must name it.  It sets:
#
#   stage      where the victim's time must go
#   culprit    the comm to blame, or "self"; unset, nobody may be blamed
#   op         the only calls to judge; clock, "durability" to judge that one, after linger seconds
#   frame      a function that the stack must show
#   options    for iospan run
#   setup()    disks and files
#   noise()    the neighbour, which the quiet control leaves out
#   victim     the command to trace, and status, with which it exits
#
# shellcheck disable=SC2016,SC2154

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/lib/planting.sh
. "$LIB/planting.sh"

SCENARIOS=$LIB/../scenarios
PROVEN=/tmp/proven-stages

# plant NAME [FILESYSTEM]
plant() {
	culprit='' options=() op='' clock=call linger=0 frame='' status=0
	noise() { :; }
	# shellcheck source=/dev/null
	. "$SCENARIOS/$1.sh"
	FS=${2:-$FS}
	setup
}

trace_victim() {
	local got=0

	traced --linger "${linger}s" ${op:+--op "$op"} "${options[@]}" -- "${victim[@]}" || got=$?
	hush
	same "the victim's status" "$got" "$status"
}

nobody_blamed=('nobody is blamed' 'requests | map(.culprit // empty) | is([])')

case_planted() {
	local blame=()

	plant "$@"
	noise
	trace_victim
	case $culprit in
	'')	blame=("${nobody_blamed[@]}") ;;
	self)	blame=("${nobody_blamed[@]}" 'the program is said to slow itself'
		       'requests | percent_of($stage; .self_inflicted) | at_least(60)') ;;
	*)	blame=("$culprit is blamed for most of the wait" 'requests |
			percent_of($stage; .culprit | .comm == $comm and .cgroup == "/noisy") | at_least(60)'
		       'nobody else is blamed'
		       'requests | map(.culprit // empty | select(.comm != $comm)) | is([])')
	esac
	check "$OUT" --arg stage "$stage" --arg clock "$clock" --arg frame "$frame" --arg comm "$culprit" \
		'none lost' 'summary.lost | is(0)' \
		'stages add up' 'requests[] | adds_up' \
		"$stage has 60%" 'requests | if $clock == "call" then . else map(.durability) end |
			(shares[:3] | from_entries | map_values(round)) as $largest |
			share($stage) | holds(. >= 60; "60; the largest are \($largest)")' \
		'little is unattributed' 'when($stage != "unattributed";
			requests | share("unattributed") | at_most(2))' \
		'the stack explains it' 'when($frame != ""; any(requests[].stack[]?; contains($frame)))' \
		"${blame[@]}"
	[ "$clock" != call ] || echo "$stage" >> $PROVEN
}

case_quiet() {
	plant "$@"
	trace_victim
	check "$OUT" 'there are calls to judge' 'requests | length | at_least(1)' "${nobody_blamed[@]}"
}

case_every_stage_dominates() {
	iospan model --json > "$OUT"
	check "$OUT" --arg proven "$(< $PROVEN)" 'each stage of the call clock has a scenario' '
		map(select(any(.clocks[]; . == "call")).name) |
		(length | at_least(20)), (. - ($proven | split("\n")) | is([]))'
}

# The short run has one quiet control for each kind of evidence.
controls=(deep-queue dirty-throttle fs-frozen inode-lock journal-locked journal-neighbour runqueue)
anywhere=(slow-device dirty-throttle fs-frozen deep-queue dm-delay read-modify-write stable-pages
	  runqueue inode-lock own-threads own-dirt cold-buffer suspended-dm)
cases=()
for file in "$SCENARIOS"/*.sh; do
	name=${file##*/} name=${name%.sh}
	cases+=("planted $name")
	if [[ " ${controls[*]} " = *" $name "* ]] || { is_long_run && grep -q '^noise()' "$file"; }; then
		cases+=("quiet $name")
	fi
done
if is_long_run; then
	cases+=('planted '{slow-flush,cgroup-iomax,starved-completion,slow-log,slow-commit-flush}' xfs')
	for name in "${anywhere[@]}"; do
		cases+=("planted $name "{xfs,btrfs})
	done
fi

# No session is kept between cases: as for a user, the hooks arrive after the trouble has begun.
run_cases "${cases[@]}" every_stage_dominates
