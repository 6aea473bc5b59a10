#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A short form of what "make test-debug" runs at length.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/lib/lib.sh"
# shellcheck source=selftests/stress/loads.sh
. "$LIB/../stress/loads.sh"
# shellcheck source=selftests/stress/cycles.sh
. "$LIB/../stress/cycles.sh"

run_cases 'cycles 4' 'mix ext4 20'
