/*
 * Preloaded, it lets a clock have branch stacks, all of them empty. It asks the kernel for a weight
 * instead, which is one word of zero in the same place.
 *
 * An LBR call stack has two calls, which the program sets: see lbrs_in_registers.c. It asks for
 * seven registers, which follow the word PERF_SAMPLE_REGS_ABI_64, and that is 2.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

long imitate(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long imitate(long number, long a, long b, long c, long d, long e, long f)
{
    __typeof__(syscall) *next = (__typeof__(syscall) *)dlsym(RTLD_NEXT, "syscall");
    if (number != SYS_perf_event_open)
        return next(number, a, b, c, d, e, f);
    struct perf_event_attr *attr = (struct perf_event_attr *)a;
    const __u64 asked = attr->sample_type;
    const __u64 registers = attr->sample_regs_user;
    if (asked & PERF_SAMPLE_BRANCH_STACK &&
        attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) {
        attr->sample_type ^= PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER;
        attr->sample_regs_user = 0x7f << 16; /* x86-64's r8 to r14 */
    } else if (asked & PERF_SAMPLE_BRANCH_STACK) {
        attr->sample_type ^= PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT;
    }
    const long fd = next(number, a, b, c, d, e, f);
    attr->sample_type = asked;
    attr->sample_regs_user = registers;
    return fd;
}
