# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Runs cases, reports them as KTAP and cleans up after each.

# A directory on tmpfs that is empty at the start of each case.
export T=/tmp/case

# The test's arguments are patterns that choose cases: ./scenarios.sh '*frozen*'
chosen_cases=("$@")

fail() {
	echo "$*" >&2
	note_lost_status
	exit "$KSFT_FAIL"
}

# Bash drops the status of $(...) in an argument, and of <(...).  Both write to a pipe, which the
# case itself does not.
note_lost_status() { [ ! -p /proc/self/fd/1 ] || : > $T/.failed; }

# on_error STATUS WHERE COMMAND.  A grep that counts to zero has not failed.
on_error() {
	echo "$2: status $1 from: $3" >&2
	[[ $1 = 1 && $3 = grep\ * ]] || note_lost_status
}

skip() {
	echo "$*" > $T/.skip
	exit "$KSFT_SKIP"
}

# defer COMMAND...: run it after this case, last deferred first.
defer() { echo "${*@Q}" >> $T/.deferred; }

# await CONDITION [SECONDS]: poll a shell condition.
await() {
	local deadline=$((SECONDS + ${2:-30}))

	until eval "$1"; do
		((SECONDS < deadline)) || fail "never happened: $1"
		pause 0.05
	done
}

# pause SECONDS: sleep(1) without starting a program, which is slow under emulation.
exec {silence}<> <(:)
pause() { read -rt "$1" -u "$silence" || :; }

# tune FILE VALUE: change a setting in /proc/sys or /sys for this case.
tune() {
	defer put "$1" "$(< "$1")"
	put "$1" "$2"
}

put() { echo "$2" > "$1"; }
quietly() { "$@" > /dev/null; }

is_long_run() { [ -n "${IOSPAN_LONG:-}" ]; }

is_chosen() {
	local pattern

	for pattern in "${chosen_cases[@]:-*}"; do
		# shellcheck disable=SC2053
		[[ $1 != $pattern && $1 != $pattern\ * ]] || return 0
	done
	return 1
}

clean_up() {
	local commands=() i status=0

	[ ! -e $T/.deferred ] || mapfile -t commands < $T/.deferred
	for ((i = ${#commands[@]} - 1; i >= 0; i--)); do
		(eval "${commands[i]}") || { echo "could not clean up: ${commands[i]}"; status=1; }
	done
	return $status
}

run_case() {
	local words status line start=$SECONDS

	read -ra words <<< "$1"
	rm -rf $T
	mkdir $T
	(
		set -eEu -o pipefail
		shopt -s inherit_errexit
		trap 'on_error $? "${BASH_SOURCE[0]##*/}:$LINENO" "$BASH_COMMAND"' ERR
		"case_${words[0]}" "${words[@]:1}"
	) < /dev/null >> $T/.log 2>&1
	status=$?
	[ ! -e $T/.failed ] || status=$KSFT_FAIL
	clean_up >> $T/.log 2>&1 || status=$KSFT_FAIL
	while IFS= read -r line || [ -n "$line" ]; do
		echo "# $line"
	done < $T/.log

	if [ "$status" = 0 ]; then
		ktap_test_pass "$1"
	elif [ "$status" = "$KSFT_SKIP" ] && [ -e $T/.skip ]; then
		ktap_test_skip "$1"
		ktap_print_msg "skipped: $(< $T/.skip)"
	else
		ktap_test_fail "$1"
		find $T -maxdepth 1 -type f -size -20M -exec \
			install -m 644 -Dt "${IOSPAN_RESULTS:-/tmp}/failed-${1//[^[:alnum:]]/-}" {} +
	fi
	ktap_print_msg "$((SECONDS - start)) s"
}

# run_cases 'NAME [ARGUMENT...]'...: call case_NAME for each, and exit.
run_cases() {
	local name names=()

	for name; do
		! is_chosen "$name" || names+=("$name")
	done
	ktap_print_header
	((${#names[@]})) || ktap_exit_fail_msg "no case matches ${chosen_cases[*]}"
	ktap_set_plan ${#names[@]}
	for name in "${names[@]}"; do
		run_case "$name"
	done
	ktap_finished
}
