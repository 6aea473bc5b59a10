#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Random commands for the netlink family.  SEED picks others.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

garble() {
	filesystem /dev/vda
	"$LIB/garble" /mnt/file "${SEED:-1}" "$1"
	rmmod iospan
}

# Sessions come and go, and with them the tables and hooks.
case_alone() {
	modprobe iospan
	garble 1500
}

case_beside_a_session() {
	keep_hooks_attached
	garble 20000
}

run_cases alone beside_a_session
