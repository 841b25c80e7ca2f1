#include "commands/bench/futex.h"

#include "commands/bench/workers.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* PR_FUTEX_HASH and its operations, from Linux 6.16. */
enum { PRCTL_FUTEX_HASH = 78, HASH_SET_SLOTS = 1, HASH_GET_SLOTS = 2 };

const Option futex_options[] = {
    {'t', "threads", "N", "so many threads (default: one for each CPU)",
     offsetof(FutexOptions, threads), option_bench_count},
    {'S', "shared", NULL, "use shared futexes, and not private ones",
     offsetof(FutexOptions, is_shared), option_flag},
    {'s', "silent", NULL, "leave out the line for each thread or run",
     offsetof(FutexOptions, is_silent), option_flag},
    {'b', "buckets", "N", "give the process a futex hash of this size; 0 for the global one",
     offsetof(FutexOptions, buckets), option_number},
    {'m', "mlockall", NULL, "lock all memory first", offsetof(FutexOptions, locks_memory),
     option_flag},
    OPTIONS_END,
};

FutexOptions futex_defaults(void)
{
    return (FutexOptions){.threads = workers_cpu_count(), .buckets = -1};
}

static int hash_slots(void)
{
    return prctl(PRCTL_FUTEX_HASH, (unsigned long)HASH_GET_SLOTS, 0UL, 0UL, 0UL);
}

/* The choice of the global hash is final, so it cannot be made again for --repeat. A kernel that
 * has no other refuses both operations. */
static bool set_hash_slots(i64 slots)
{
    return slots <= G_MAXINT && (prctl(PRCTL_FUTEX_HASH, (unsigned long)HASH_SET_SLOTS,
                                       (unsigned long)slots, 0UL, 0UL) == 0 ||
                                 (slots == 0 && hash_slots() <= 0));
}

bool futex_prepare(const FutexOptions *options, GError **error)
{
    if (options->buckets >= 0 && !set_hash_slots(options->buckets))
        return fail(error, ERROR_UNSUPPORTED,
                    "cannot have %" PRId64 " futex buckets: %s (leave out -b)", options->buckets,
                    hash_slots() < 0 ? "this kernel has only the global hash"
                                     : "it takes a power of two, from 2");
    return !options->locks_memory || mlockall(MCL_CURRENT | MCL_FUTURE) == 0 ||
           fail(error, error_kind(errno), "cannot lock the memory: %s (raise ulimit -l)",
                g_strerror(errno));
}

void futex_print_hashing(const Bench *bench, const FutexOptions *options)
{
    const int slots = hash_slots();
    if (slots <= 0)
        bench_print(bench, "Futex hashing: global hash\n");
    else if (options->buckets >= 0)
        bench_print(bench, "Futex hashing: %d hash buckets\n", slots);
    else
        bench_print(bench, "Futex hashing: auto resized to %d buckets\n", slots);
}

long futex_call_with_target(const FutexOptions *options, u32 *word, int operation, u32 value,
                            u32 *target, u32 most_requeued)
{
    return syscall(SYS_futex, word, operation | (options->is_shared ? 0 : FUTEX_PRIVATE_FLAG),
                   value, (unsigned long)most_requeued, target, 0);
}

long futex_call(const FutexOptions *options, u32 *word, int operation, u32 value)
{
    return futex_call_with_target(options, word, operation, value, NULL, 0);
}
