# SPDX-License-Identifier: GPL-2.0
#
# Join the guests' "TRACER ROW FIGURE LOST" lines with the rows that were asked for.
# A row with a loss, or with no figure, fails the run; one that misses its target says so.

# The figure of TRACER or TRACER@ROW, or "" if it was not measured.
function figure(tracer, row,	key) {
	key = tracer ~ /@/ ? tracer : tracer "@" row
	if (!(key in value))
		return ""
	dropped += lost[key]
	sub(/.*@/, "", tracer)
	return value[key] - (kind == "added" ? value["none@" substr(key, index(key, "@") + 1)] : 0)
}

function show(number) {
	if (number == "")
		return "-"
	return sprintf(kind == "added" || number >= 100 ? "%d" : "%.3g", number + (kind == "added") * 0.5)
}

function print_other_peers() {
	if (others != "")
		printf "\n%-34s %11s %11s %11s %11s\n%s", "The same, under each peer", \
			"ext4slower", "three", "bpftrace", "ftrace", others
	others = ""
}

FILENAME ~ /\.log$/ {
	if (NF == 4 && $3 ~ /^-?[0-9.]+$/) {
		value[$1 "@" $2] = $3
		lost[$1 "@" $2] = $4
	}
	next
}

$1 != section {
	print_other_peers()
	section = $1
	kind = $2
	printf "\n%s\n%-34s %9s %9s  %-21s %9s %6s %7s\n", $3, "", \
		kind == "added" ? "untraced" : "", "iospan", "peer", "its", "ratio", "target"
}

{
	row = $4
	dropped = 0
	ours = figure($5, row)
	ours_lost = dropped
	theirs = figure($6, row)
	ratio = ours != "" && theirs >= 1e-3 && $7 ~ /\// ? ours / theirs : ""

	if (ours == "")
		verdict = "NOT MEASURED"
	else if (ours_lost)
		verdict = "LOST " ours_lost
	else if ($7 == "-")
		verdict = ""
	else if (split($7, part, "/") == 1)
		verdict = ours <= $7 + 0 ? "met" : "missed"
	else
		verdict = ratio == "" ? "" : ratio <= part[1] / part[2] ? "met" : "missed"
	failed += ours == "" || ours_lost
	if (dropped > ours_lost)
		verdict = verdict " (the peer lost " dropped - ours_lost ")"

	printf "%-34s %9s %9s  %-21s %9s %6s %7s  %s\n", $8, \
		kind == "added" ? show(value["none@" row]) : "", show(ours), $6, show(theirs), \
		ratio == "" ? "-" : sprintf("%.2f", ratio), $7, verdict
	if (("ftrace@" row) in value)
		others = others sprintf("%-34s %11s %11s %11s %11s\n", $8, \
			show(figure("ext4slower", row)), show(figure("three", row)), \
			show(figure("bpftrace", row)), show(figure("ftrace", row)))
}

END {
	print_other_peers()
	exit failed > 0
}
