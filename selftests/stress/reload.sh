#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Two hundred loads and unloads.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/stress/cycles.sh
. "$LIB/../stress/cycles.sh"

run_cases 'cycles 200'
