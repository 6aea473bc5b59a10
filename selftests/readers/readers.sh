#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Other people's readers accept the exports, and find the stall in them.
# Screenshots of the page are left in build/results.

# shellcheck source=selftests/host/recordings.bash
. "$IOSPAN_TOP/selftests/host/recordings.bash"

HERE=$IOSPAN_TOP/selftests/readers
TOOLS=$IOSPAN_BUILD/readers
PROTOS=$TOOLS/node_modules/@opentelemetry/otlp-grpc-exporter-base/build/protos

mkdir -p "$TOOLS"
cp "$HERE"/{package.json,*.mjs} "$TOOLS"
(cd "$TOOLS" && npm install --silent --ignore-scripts --no-audit --no-fund) ||
	ktap_exit_fail_msg "npm cannot install the readers"
cp "$SAMPLE" sample.iospan

case_devtools() {
	iospan export --format chrome -o "$T/trace.json" "$1.iospan"
	node "$TOOLS/devtools.mjs" "$T/trace.json" > "$T/out"
	# shellcheck disable=SC2016
	check "$T/out" --arg stage "$2" \
		'the stall, inside its call' '.[0].stages | max_by(.dur) | [.name, .parent] | is([$stage, "write"])' \
		'arrows' '.[0].flows | flatten | unique | contains(["writeback", "commit", "device write"])'
}

case_otlp() {
	protoc -I "$PROTOS" --python_out="$T" "$PROTOS"/opentelemetry/proto/{common,resource,trace}/v1/*.proto
	iospan export --format otlp "$1.iospan" | PYTHONPATH=$T python "$HERE/otlp.py" > "$T/out"
	# shellcheck disable=SC2016
	check "$T/out" --arg stage "$2" 'the stall' 'map(select(.name == $stage).ns) | max | at_least(8e6)'
}

browse() {
	iospan export --format html -o "$T/page.html" "$1.iospan"
	node "$TOOLS/browser.mjs" "$T/page.html" "$IOSPAN_RESULTS/page-$1.png" > "$T/out"
	check "$T/out" 'no script error' '.[0].faults | is([])' 'nothing fetched' '.[0].fetched | length | is(1)'
}

case_page() {
	browse "$1"
	# shellcheck disable=SC2016
	check "$T/out" --arg stage "$2" verdict '.[0].verdict | contains($stage)' \
		'the top cell leads to the stall' '.[0].slowest | contains($stage)' \
		'the bottom one does not' '.[0].fastest | contains("cache.cpu") and (contains($stage) | not)' \
		'keys move too' '.[0] | .above != .fastest'
}

case_page_of_names() {
	browse names
	check "$T/out" 'no element from a name' '.[0].images | is(0)' \
		'they are shown' '.[0].all | contains("</script><img src=x") and contains("\\x1b[31mred")'
}

case_page_of_millions() {
	forge many 2000000 > many.iospan
	browse many
	check "$T/out" 'it says what it left out' '.[0].omitted | contains("waterfalls of 1,996,000 requests")'
}

case_page_types() {
	node "$TOOLS/node_modules/typescript/bin/tsc" --noEmit --allowJs --checkJs --strict --target es2022 \
		"$IOSPAN_TOP/ctl/export/page.js"
}

run_cases {devtools,otlp,page}' '{'stall fs.journal.start','sample vfs.freeze'} 'otlp names unattributed' \
	page_of_names page_of_millions page_types
