// SPDX-License-Identifier: GPL-2.0
/*
 * An i386 program that writes to its standard output.  Its system calls have other
 * numbers, its vectors another layout, and its offsets come in two halves.
 */

enum {
	NR_EXIT = 1,		/* write, to a 64-bit caller */
	NR_WRITE = 4,
	NR_GETPID = 20,		/* writev, to a 64-bit caller */
	NR_FSYNC = 118,
	NR_WRITEV = 146,
	NR_FDATASYNC = 148,
	NR_PWRITE64 = 181,
	NR_PWRITEV = 334,
};

static long call(long number, long a, long b, long c, long d, long e)
{
	long result;

	asm volatile("int $0x80" : "=a"(result)
		     : "a"(number), "b"(a), "c"(b), "d"(c), "S"(d), "D"(e) : "memory");
	return result;
}

void _start(void)
{
	static const char data[64];
	static const struct {
		const void *base;
		unsigned long length;
	} vector[] = { { data, 20 }, { data, 30 } };

	call(NR_WRITE, 1, (long)data, 10, 0, 0);
	call(NR_GETPID, 1, (long)vector, 2, 0, 0);
	call(NR_WRITEV, 1, (long)vector, 2, 0, 0);
	call(NR_PWRITE64, 1, (long)data, 7, 5, 1);
	call(NR_PWRITEV, 1, (long)vector, 2, 9, 2);
	call(NR_FSYNC, 1, 0, 0, 0, 0);
	call(NR_FDATASYNC, 1, 0, 0, 0, 0);
	call(NR_EXIT, 0, 0, 0, 0, 0);
}
