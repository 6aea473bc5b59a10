// SPDX-License-Identifier: GPL-2.0
/*
 * Print the host's TSC frequency, which an emulated guest shares.  The guest's own
 * calibration goes wrong by multiples if the host preempts QEMU in the middle of it.
 */
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#define INTERVAL_US	20000
#define UNDISTURBED	50000	/* ticks */

static void sample(double *ticks, double *ms)
{
	struct timespec now;

	do {
		*ticks = __rdtsc();
		clock_gettime(CLOCK_MONOTONIC, &now);
	} while (__rdtsc() - *ticks > UNDISTURBED);
	*ms = now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(void)
{
	double ticks[2], ms[2];

	sample(&ticks[0], &ms[0]);
	usleep(INTERVAL_US);
	sample(&ticks[1], &ms[1]);
	printf("%.0f\n", (ticks[1] - ticks[0]) / (ms[1] - ms[0]));
	return 0;
}
