#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each alert fires on the series that it is meant for, and on no others.

# shellcheck source=/dev/null
. "$KSELFTEST_DIR/kselftest/ktap_helpers.sh"

promtool=$("$IOSPAN_TOP/selftests/vm/kernel" storage)/usr/bin/promtool
rules=$IOSPAN_TOP/ctl/serve/iospan.rules.yml
tmp=$(mktemp -d)
trap 'rm -r "$tmp"' EXIT

# gives EXPRESSION VALUE [SERIES VALUES]...: after half an hour of those, a sample a minute.
gives() {
	{
		echo "rule_files: [ $rules ]"
		echo "tests:"
		echo "- interval: 1m"
		echo "  promql_expr_test:"
		echo "  - { expr: '$1', eval_time: 30m, exp_samples: [ { labels: '{}', value: $2 } ] }"
		echo "  input_series:"
		printf "  - { series: 'iospan_%s', values: '%s' }\n" "${@:3}"
	} > "$tmp/test.yml"
	"$promtool" test rules "$tmp/test.yml" > "$tmp/log" 2>&1 || ! sed 's/^/# /' "$tmp/log"
}

# firing ALERT COUNT [SERIES VALUES]...
firing() { gives "count(ALERTS{alertname=\"$1\", alertstate=\"firing\"}) or vector(0)" "${@:2}"; }

valid() { "$promtool" check rules --lint-fatal "$rules" > /dev/null; }

hung() {
	firing IospanCallHung 1 'inflight_oldest_seconds{stage="a"}' 0+60x30 \
		'inflight_oldest_seconds{stage="b"}' 2x30
}

stalled() {
	firing IospanCallsStalled 1 'slow_stage_seconds_total{stage="a"}' 0+50x30 \
		'slow_stage_seconds_total{stage="b"}' 0+5x30
}

writeback_failed() {
	firing IospanWritebackFailed 1 'settled_bytes_total{state="failed"}' '0x25 4096x5' \
		'settled_bytes_total{state="durable"}' 0+4096x30
}

not_written() {
	local risk=('at_risk_bytes{state="dirty"}' 4096x30 at_risk_oldest_seconds 0+60x30)

	firing IospanDataNotWritten 1 "${risk[@]}" 'settled_bytes_total{state="durable"}' 8192x30 &&
		firing IospanDataNotWritten 0 "${risk[@]}" 'settled_bytes_total{state="durable"}' 0+1x30
}

losing() {
	firing IospanLosingRequests 1 'losses_total{cause="requests"}' 0+1x30 \
		'losses_total{cause="spans"}' 0+1x30
}

shares() {
	gives 'max(instance_stage:iospan_stage_seconds:share5m)' 0.75 \
		'stage_seconds_total{stage="a"}' 0+45x30 'stage_seconds_total{stage="b"}' 0+15x30
}

ktap_print_header
ktap_set_plan 7
for test in valid hung stalled writeback_failed not_written losing shares; do
	ktap_test_result "$test" "$test"
done
ktap_finished
