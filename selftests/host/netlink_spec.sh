#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The netlink spec is valid, and says what the uapi header says.

# shellcheck source=/dev/null
. "$KSELFTEST_DIR/kselftest/ktap_helpers.sh"

header=$IOSPAN_TOP/kmod/uapi/linux/iospan.h
linux=$IOSPAN_BUILD/linux
tmp=$(mktemp -d)
trap 'rm -r "$tmp"' EXIT

# The kernel's parser checks the spec against its schema.  What it read becomes C assertions.
read_spec() {
	/usr/bin/python3 -B - "$linux" "$IOSPAN_TOP/Documentation/netlink/specs/iospan.yaml" \
		> "$tmp/spec.c" <<-'PYTHON'
	import sys
	sys.path.insert(0, sys.argv[1] + "/tools/net/ynl")
	from lib import SpecFamily

	spec = SpecFamily(sys.argv[2], sys.argv[1] + "/Documentation/netlink/genetlink-legacy.yaml")

	def symbol(name):
	    return name.upper().replace("-", "_")

	def same(expression, value):
	    if isinstance(value, str):
	        expression, value = f'__builtin_strcmp({expression}, "{value}")', 0
	    print(f'_Static_assert({expression} == {value}, "");')

	same("IOSPAN_FAMILY_NAME", spec.name)
	same("IOSPAN_FAMILY_VERSION", spec["version"])
	for name, op in spec.msgs.items():
	    same(symbol("iospan-cmd-" + name), op.value)
	for attributes in spec.attr_sets.values():
	    for name, attribute in attributes.items():
	        same(symbol("iospan-a-" + name), attribute.value)
	for name, const in spec.consts.items():
	    if const["type"] == "const":
	        same(symbol("iospan-" + name), const["value"])
	    elif const["type"] == "struct":
	        offset = 0
	        for member in const.members:
	            same(f"__builtin_offsetof(struct iospan_{name}, {member.ident_name})", offset)
	            offset += int(member.type[1:]) // 8
	        same(f"sizeof(struct iospan_{name})", offset)
	    else:
	        prefix = const.get("name-prefix", f"iospan-{name}-")
	        for entry in const.entries.values():
	            same(symbol(prefix + entry.name), entry.user_value())

	for op in spec.msgs.values():
	    lists = [op.get(mode, {}).get(way) for mode in ("do", "dump") for way in ("request", "reply")]
	    for attributes in filter(None, lists + [op.get("event")]):
	        for name in attributes["attributes"]:
	            assert name in spec.attr_sets[op["attribute-set"]], f"{op.name} has no {name}"

	for name, attribute in spec.attr_sets["iospan"].items():
	    kind = attribute.get("struct", attribute["type"])
	    print("//", symbol("iospan-a-" + name), kind)
	PYTHON
}

numbers_agree() {
	grep -q _Static_assert "$tmp/spec.c" && cc -fsyntax-only -include "$header" "$tmp/spec.c"
}

# IOSPAN_CATEGORY_ALL is a mask, which a spec cannot name.
nothing_is_left_out() {
	grep -oP '^(\t|#define )\KIOSPAN_\w+' "$header" | grep -vx IOSPAN_CATEGORY_ALL | sort > "$tmp/names"
	[ -s "$tmp/names" ] && diff "$tmp/names" <(grep -oP 'IOSPAN_\w+' "$tmp/spec.c" | sort -u)
}

types_agree() {
	sed -nE 's,^\t(IOSPAN_A_\w+).*/\* (struct iospan_)?(amount|bucket|[us][0-9]+|string|flag|nest)\b.*,// \1 \3,p' \
		"$header" > "$tmp/types"
	[ -s "$tmp/types" ] && [ -s "$tmp/spec.c" ] && ! grep -vxFf "$tmp/spec.c" "$tmp/types"
}

ktap_print_header
ktap_set_plan 4
for test in read_spec numbers_agree nothing_is_left_out types_agree; do
	ktap_test_result "$test" "$test"
done
ktap_finished
