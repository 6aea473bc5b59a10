#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The check that "make lint" runs for circles of folders, on small trees with one planted.

# shellcheck source=/dev/null
. "$KSELFTEST_DIR/kselftest/ktap_helpers.sh"
# shellcheck source=selftests/lib/cases.sh
. "$IOSPAN_TOP/selftests/lib/cases.sh"
# shellcheck source=selftests/lib/check.sh
. "$IOSPAN_TOP/selftests/lib/check.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
T=$work/case

circles() { "$IOSPAN_TOP/selftests/vm/circles" src=obj; }

# plant FILE LINE...: write src/FILE, and build it if it is a source.
plant() {
	mkdir -p "$(dirname "src/$1")" "$(dirname "obj/$1")"
	printf '%s\n' "${@:2}" > "src/$1"
	[[ $1 != *.c ]] || cc -Isrc -c -o "obj/${1%.c}.o" "src/$1"
}

# main.c calls high, which calls middle, which calls low.  They all include one header at the top.
layers() {
	cd "$T"
	plant public.h 'int low(void), middle(void), high(void);'
	plant low/low.c '#include "public.h"' 'int low(void) { return 0; }'
	plant middle/middle.h '#include <public.h>'
	plant middle/middle.c '#include "middle.h"' 'int middle(void) { return low(); }'
	plant high/high.c '#include "middle/middle.h"' 'int high(void) { return middle(); }'
	plant main.c '#include "public.h"' 'int main(void) { return high(); }'
	circles
}

call_upwards() { plant low/up.c 'int high(void);' 'int up(void) { return high(); }'; }

case_by_symbol() {
	layers
	call_upwards
	refused '^a circle of folders: src/high src/low src/middle$' circles
	contains "$T/refusal" '^  src/low -> src/high$'
	contains "$T/refusal" '^    src/low/up.c uses high from src/high/high.c$'
	lacks "$T/refusal" 'main\.c'
}

case_by_include() {
	layers
	plant low/low.h "#include $1"
	refused '^a circle of folders: src/low src/middle$' circles
	contains "$T/refusal" '^    src/low/low.h includes src/middle/middle.h$'
}

case_through_the_top() {
	layers
	plant shared.c 'int shared;'
	plant low/up.c 'extern int shared;' 'int up(void) { return shared; }'
	refused 'src/low/up.c uses shared from src/shared.c' circles
}

case_through_a_header_at_the_top() {
	layers
	plant public.h '#include "low/low.h"'
	plant low/low.h ''
	refused '^a circle of folders: src/low src/public.h$' circles
}

case_files_of_one_folder_are_free() {
	layers
	plant main.h ''
	plant lone.h '#include "main.h"'
	plant other.c '#include "lone.h"'
	circles
}

case_an_object_without_its_source_is_ignored() {
	layers
	call_upwards
	rm src/low/up.c
	circles
}

case_nothing_is_guessed() {
	layers
	touch -d '1 hour ago' obj/low/low.o
	refused 'obj/low/low.o is missing, or older than src/low/low.c' circles
	rm obj/low/low.o
	refused 'obj/low/low.o is missing' circles
	plant low/low.h '#include "elsewhere.h"'
	plant low/low.c 'int low;'
	refused 'includes "elsewhere.h"' circles
	rm -r src/*
	refused 'src has no sources' circles
}

run_cases by_symbol 'by_include "middle/middle.h"' 'by_include "../middle/middle.h"' \
	'by_include <middle/middle.h>' through_the_top through_a_header_at_the_top \
	files_of_one_folder_are_free an_object_without_its_source_is_ignored nothing_is_guessed
