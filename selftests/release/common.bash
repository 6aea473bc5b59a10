# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of a release share.  They judge the last commit, from outside the checkout.

# shellcheck source=selftests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"
# shellcheck source=/dev/null
. "$KSELFTEST_DIR/kselftest/ktap_helpers.sh"

unset MAKEFLAGS MAKELEVEL B
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# steps FUNCTION...: each is a test, and fails with its first failing command.
steps() {
	local step

	ktap_print_header
	ktap_set_plan $#
	set +e
	for step; do
		(set -e -o pipefail; cd "$scratch"; $step) 2>&1 | sed -u 's/^/# /'
		ktap_test_result "$step" test "${PIPESTATUS[0]}" = 0
	done
	ktap_finished
}

# bootstrap TARGET OPTION...: a minimal Debian of the host's release, from the host's mirrors.
bootstrap() {
	# shellcheck disable=SC2016
	apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u |
		mmdebstrap --variant=apt "${@:2}" "$(host_codename)" "$1" -
}
