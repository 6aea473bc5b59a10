# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Completion for iospan.  Commands, options and choices come from the program itself.

# _iospan_offer WORDS: those that begin as the word does after its last comma.
_iospan_offer() {
	local word=${COMP_WORDS[COMP_CWORD]}

	mapfile -t COMPREPLY < <(compgen -P "${word%"${word##*,}"}" -W "$1" -- "${word##*,}")
}

_iospan_value() {
	local program=${COMP_WORDS[0]}

	case $1 in
	--op | --categories | --counters | --format | -f | --by)
		# The refusal of a wrong choice lists the right ones.
		_iospan_offer "$("$program" "${COMP_WORDS[1]}" "$1" '?' 2>&1 |
			sed -nE 's/.*expected (one of |some of )?//p' | sed -E 's/,| or / /g')" ;;
	--session)
		_iospan_offer "$("$program" status 2> /dev/null |
			sed -nE 's/^Session "([[:alnum:]._-]+)".*/\1/p')" ;;
	esac
}

_iospan() {
	local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]}
	local before=${COMP_WORDS[COMP_CWORD - 1]} i

	for ((i = 2; i < COMP_CWORD; i++)); do
		[ "${COMP_WORDS[i]}" = -- ] && { _command_offset $((i + 1)); return; }
	done
	if [[ $COMP_CWORD = 1 || $before = help ]]; then
		_iospan_offer "$("$program" --help | sed -n '/^Examples/q; s/^  \([a-z]*\) .*/\1/p')"
	elif [[ $word = -* ]]; then
		_iospan_offer "$("$program" "${COMP_WORDS[1]}" --help 2> /dev/null |
			sed -nE '/^Examples/q; s/^ .{4} (--[a-z-]+).*/\1/p')"
	else
		_iospan_value "$before"
	fi
}

complete -o default -F _iospan iospan
