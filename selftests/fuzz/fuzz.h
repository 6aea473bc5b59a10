/* SPDX-License-Identifier: GPL-2.0 */
/* What libFuzzer calls, and how a target hands ../host/fuzz.sh its first inputs. */
#ifndef SELFTESTS_FUZZ_H
#define SELFTESTS_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void add_seed(const void *bytes, size_t size)
{
	static unsigned int seeds;
	char path[4096];
	FILE *file;

	if (!getenv("FUZZ_SEEDS"))
		return;
	snprintf(path, sizeof(path), "%s/seed%u", getenv("FUZZ_SEEDS"), seeds++);
	file = fopen(path, "w");
	if (!file || fwrite(bytes, 1, size, file) != size || fclose(file))
		abort();
}

#endif /* SELFTESTS_FUZZ_H */
