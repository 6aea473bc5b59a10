#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each libFuzzer target of ../fuzz: a short seeded run, or FUZZ_SECONDS of it.
# An input that fails is left in build/results.

# shellcheck source=/dev/null
. "$KSELFTEST_DIR/kselftest/ktap_helpers.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
sources=("$IOSPAN_TOP"/selftests/fuzz/*.c)
length=(-seed=1 -runs=10000 -max_total_time=20)
[ -z "${FUZZ_SECONDS:-}" ] || length=(-max_total_time="$FUZZ_SECONDS")

ktap_print_header
ktap_set_plan ${#sources[@]}
for source in "${sources[@]}"; do
	name=$(basename "$source" .c)
	mkdir "$work/$name"
	if FUZZ_SEEDS=$work/$name "$IOSPAN_BUILD/fuzz/$name" "${length[@]}" -timeout=10 \
		-artifact_prefix="$IOSPAN_BUILD/results/fuzz-$name-" "$work/$name" 2> "$work/log"; then
		grep -E 'DONE|^Done' "$work/log" | sed 's/^/# /'
		ktap_test_pass "$name"
	else
		tail -n 60 "$work/log" | sed 's/^/# /'
		ktap_test_fail "$name"
	fi
done
ktap_finished
