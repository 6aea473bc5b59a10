#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Thirty minutes of the stress mix, and a round of it in which ext4 can be unloaded.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"
# shellcheck source=selftests/stress/loads.sh
. "$LIB/../stress/loads.sh"

run_cases 'mix ext4 1800' 'mix xfs 60'
