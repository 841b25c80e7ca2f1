#include "record/off_cpu/sleep_sites.h"

#include "base/intern.h"
#include "base/text.h"
#include "events/sleep_reason.h"
#include "events/syscalls/syscall_table.h"
#include "system/host.h"

#include <linux/futex.h>

/* Functions that every kind of sleep passes through, and that so tell nothing. */
#define GENERIC_SLEEPS                                                               \
    "*schedule* perf_* __perf_* wait_woken *wait_for_common* *wait_for_completion* " \
    "__wait_on_bit* out_of_line_wait_on_bit* bit_wait* do_nanosleep"
/* A system call's entry may have left the stack by a tail call, to one of the last two. */
#define SYSCALL_ENTRIES "__*_sys_* sys_* ksys_* __sys_*"

#define SIGNAL_SENDERS \
    "*signal_wake_up* complete_signal *send_signal* zap_other_threads do_group_exit"

#define SOCKETS_REMEMBERED (200 * NS_PER_MS)
enum { MOST_REMEMBERED = 1 << 16 };

typedef struct {
    SleepSite site;
    bool enables_softirqs, sends_signal;
} KnownStack;

typedef struct {
    u64 checked_at;
    bool has_any;
} ProcessSockets;

struct SleepSites {
    const Catalog *recorded;
    KernelNames *names;
    SyscallTable *syscalls[2];
    InternTable *stacks;  /* from frames to a KnownStack */
    InternTable *sockets; /* from a pid to its ProcessSockets */
};

SleepSites *sleep_sites_new(const Catalog *recorded, KernelNames *names)
{
    SleepSites *sites = g_new(SleepSites, 1);
    *sites = (SleepSites){.recorded = recorded,
                          .names = names,
                          .stacks = intern_table_new(sizeof(KnownStack)),
                          .sockets = intern_table_new(sizeof(ProcessSockets))};
    return sites;
}

void sleep_sites_free(SleepSites *sites)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sites->syscalls); i++)
        g_clear_pointer(&sites->syscalls[i], syscall_table_free);
    intern_table_free(sites->stacks);
    intern_table_free(sites->sockets);
    g_free(sites);
}

static void *remember(InternTable **table, const void *key, size_t size)
{
    if (intern_values(*table)->len == MOST_REMEMBERED) {
        const size_t value_size = (*table)->value_size;
        intern_table_free(*table);
        *table = intern_table_new(value_size);
    }
    return intern(*table, key, size);
}

/* A module's symbols would take long to read, so its code goes by its name, as in "[xfs]". */
static const char *function_of(const SleepSites *sites, Frame frame)
{
    const Binary *binary = catalog_binary(sites->recorded, frame.binary);
    if (binary->identity.kind == BINARY_MODULE)
        return kernel_names_intern(sites->names, binary->short_name);
    return binary->identity.kind == BINARY_KERNEL
               ? kernel_names_function(sites->names, frame_code_offset(frame))
               : NULL;
}

static const KnownStack *describe(SleepSites *sites, KernelStack stack)
{
    KnownStack *known = remember(&sites->stacks, stack.frames, stack.depth * sizeof(Frame));
    SleepSite *site = &known->site;
    if (site->syscall)
        return known;
    site->syscall = site->wchan = "";
    for (u32 i = 0; i < stack.depth; i++) {
        const char *name = function_of(sites, stack.frames[i]);
        if (!name)
            continue;
        site->reason = site->reason ?: sleep_reason_of_kernel_function(name);
        if (!*site->wchan && !text_matches_any(name, GENERIC_SLEEPS))
            site->wchan = name;
        if (text_matches_any(name, SYSCALL_ENTRIES))
            site->syscall = strstr(name, "sys_") + strlen("sys_");
        known->enables_softirqs |= str_equal(name, "__local_bh_enable_ip");
        known->sends_signal |= text_matches_any(name, SIGNAL_SENDERS);
    }
    site->reason = site->reason ?: sleep_reason_of_call(site->syscall);
    return known;
}

static bool has_sockets(SleepSites *sites, const Sample *sample)
{
    ProcessSockets *known = remember(&sites->sockets, &sample->pid, sizeof sample->pid);
    /* Keep the last answer for a process that is gone. */
    if (!known->checked_at || sample->time > known->checked_at + SOCKETS_REMEMBERED)
        *known = (ProcessSockets){
            .checked_at = sample->time,
            .has_any = choice_or(process_has_network_sockets(sample->pid), known->has_any)};
    return known->has_any;
}

static bool polls_nothing(const char *syscall, const u64 arguments[BLOCKED_ARGUMENTS])
{
    return strstr(syscall, "select")
               ? !(u32)arguments[0]
               : text_matches_any(syscall, "poll ppoll*") && !(u32)arguments[1];
}

/* Adds what the names alone do not tell. */
static SleepSite complete(SleepSites *sites, SleepSite site, const Sample *sample,
                          const u64 arguments[BLOCKED_ARGUMENTS])
{
    if (site.reason == SLEEP_FUTEX || !*site.wchan) {
        site.futex = arguments[0] == UINT32_MAX ? 0 : arguments[0]; /* if it was not sampled */
        site.is_private = arguments[1] & FUTEX_PRIVATE_FLAG;
        site.value = (i32)arguments[2];
    }
    if (site.reason == SLEEP_POLL && polls_nothing(site.syscall, arguments))
        site.reason = SLEEP_TIMER;
    if (site.reason == SLEEP_POLL && has_sockets(sites, sample))
        site.reason = SLEEP_NETWORK;
    if (!site.reason && *site.wchan)
        site.reason = SLEEP_OTHER;
    return site;
}

SleepSite sleep_site_of_stack(SleepSites *sites, KernelStack stack, const Sample *sample,
                              const u64 arguments[BLOCKED_ARGUMENTS])
{
    return complete(sites, describe(sites, stack)->site, sample, arguments);
}

static const Syscall *syscall_of(SleepSites *sites, const BlockedThread *blocked)
{
    const bool is_compat = blocked->sp <= G_MAXUINT32;
    SyscallTable **table = &sites->syscalls[is_compat];
    *table = *table ?: syscall_table_new(host_machine(), is_compat);
    return blocked->syscall >= 0 ? syscall_table_find(*table, (u32)blocked->syscall) : NULL;
}

SleepSite sleep_site_of_blocked(SleepSites *sites, const BlockedThread *blocked,
                                const Sample *sample)
{
    const Syscall *syscall = syscall_of(sites, blocked);
    SleepSite site = {.syscall = syscall ? kernel_names_intern(sites->names, syscall->name) : "",
                      .wchan = kernel_names_intern(sites->names, blocked->wchan)};
    site.reason = sleep_reason_of_kernel_function(site.wchan) ?: sleep_reason_of_call(site.syscall);
    if (!site.reason && syscall && syscall->parameters[0].format == AS_FD &&
        process_fd_is_socket(sample->pid, (int)blocked->arguments[0]))
        site.reason = SLEEP_NETWORK;
    return complete(sites, site, sample, blocked->arguments);
}

/* An interrupt has only borrowed the thread's CPU. But a software one may be run by the thread's
 * own system call, as when it sends to a local socket. */
WakerKind waker_kind_of_stack(SleepSites *sites, KernelStack stack, const Sample *sample)
{
    /* Every tracepoint's data starts with its type, and then these flags. */
    enum { FLAGS_AT = 2, IN_HARDIRQ = 0x08, IN_SOFTIRQ = 0x10 };
    const u8 flags = sample->raw.size > FLAGS_AT ? sample->raw.data[FLAGS_AT] : 0;
    if (flags & IN_HARDIRQ)
        return WAKER_OUTSIDE;
    const KnownStack *known = describe(sites, stack);
    if (flags & IN_SOFTIRQ && !known->enables_softirqs)
        return WAKER_OUTSIDE;
    return known->sends_signal ? WAKER_SIGNAL : WAKER_THREAD;
}
