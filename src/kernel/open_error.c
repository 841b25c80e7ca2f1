#include "kernel/open_error.h"

#include "base/file/file.h"
#include "system/host.h"
#include "system/process.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* The highest kernel.perf_event_paranoid that lets an ordinary user do each thing. */
enum { NEVER = -2, RAW_TRACEPOINTS, WHOLE_CPUS, KERNEL, OWN_CODE };

typedef struct {
    int level;
    const char *action;
} Requirement;

static Requirement requirement_of(const Attr *attr, EventSite site)
{
    if (attr->flags & ATTR_NAMESPACES)
        return (Requirement){.level = NEVER, .action = "recording namespaces"};
    if (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW)
        return (Requirement){.level = RAW_TRACEPOINTS, .action = "recording a tracepoint's fields"};
    if (site.tid == -1 || site.is_cgroup)
        return (Requirement){.level = WHOLE_CPUS, .action = "measuring whole CPUs"};
    if (attr->sample_type & PERF_SAMPLE_PHYS_ADDR)
        return (Requirement){.level = KERNEL, .action = "recording physical addresses"};
    if (!(attr->flags & ATTR_EXCLUDE_KERNEL) ||
        attr->branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL)
        return (Requirement){.level = KERNEL, .action = "measuring the kernel"};
    return (Requirement){.level = OWN_CODE, .action = "any measuring"};
}

static bool explain_denial(const EventSpec *spec, EventSite site, GError **error)
{
    const i64 paranoia = host_paranoia();
    const bool is_admin = host_is_capable(CAP_SYS_ADMIN);
    const bool is_privileged = host_is_privileged();
    const int simplest = event_probe(DUMMY_ATTR);
    const Requirement required = requirement_of(&spec->event.attr, site);
    ThreadStatus thread;
    if ((simplest == EPERM || simplest == ENOSYS) && prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER)
        return fail(error, ERROR_PERMISSION,
                    "a seccomp filter forbids perf_event_open (start the container with "
                    "--cap-add PERFMON, or allow that call in the service's filter)");
    if (simplest == ENOSYS)
        return fail(error, ERROR_UNSUPPORTED,
                    "this kernel has no perf events (it needs CONFIG_PERF_EVENTS)");
    if (!is_privileged && site.tid > 0 && !site.is_cgroup && thread_status(site.tid, &thread) &&
        thread.user != getuid())
        return fail(error, ERROR_PERMISSION,
                    "process %d belongs to user %u (run perch as that user, or with sudo)",
                    thread.pid, thread.user);
    if (!is_privileged && required.level == NEVER)
        return fail(error, ERROR_PERMISSION,
                    "%s needs the capability CAP_PERFMON (run perch with sudo)", required.action);
    const int enough = is_privileged ? OWN_CODE : MAX(required.level, RAW_TRACEPOINTS);
    /* Debian's levels above 2 yield only to CAP_SYS_ADMIN. */
    if (paranoia > required.level &&
        (!is_privileged || (!is_admin && simplest && paranoia > OWN_CODE)))
        return fail(error, ERROR_PERMISSION,
                    "kernel.perf_event_paranoid is %" PRId64
                    ", and %s needs %d or less (sudo sysctl kernel.perf_event_paranoid=%d, or run "
                    "perch with sudo)",
                    paranoia, required.action, enough, enough);
    if (!is_privileged && !simplest)
        return fail(error, ERROR_PERMISSION,
                    "%s needs the capability CAP_PERFMON (run perch with sudo)",
                    site.tid > 0 && !event_probe(spec->event.attr)
                        ? "a process that has changed its user or forbidden tracing"
                        : "it");
    return fail(
        error, ERROR_PERMISSION,
        "kernel lockdown, a security module or a user namespace forbids it (dmesg may say which)");
}

static bool opens_without(const Attr *attr, u64 flags, u64 sample_type)
{
    Attr lesser = *attr;
    lesser.flags &= ~flags;
    lesser.sample_type &= ~sample_type;
    return (attr->flags & flags || attr->sample_type & sample_type) && event_exists(&lesser);
}

/* Finds the part of the attr that the machine does not support, by retrying without each part. */
static bool explain_unsupported(const EventSpec *spec, int cause, GError **error)
{
    const Attr *attr = &spec->event.attr;
    if ((attr_is_generic(attr) || attr->type == PERF_TYPE_RAW) && !spec->pmu && cause == ENOENT)
        return fail(error, ERROR_UNSUPPORTED,
                    "this machine has no hardware counters, as many virtual machines have "
                    "not (use -e cpu-clock, or have the hypervisor expose the PMU)");
    if (opens_without(attr, 0, PERF_SAMPLE_BRANCH_STACK))
        return fail(error, ERROR_UNSUPPORTED,
                    "it cannot have branch stacks of that kind here: they need a hardware event, "
                    "and a processor with LBR or BRBE (for stacks, use --call-graph dwarf)");
    if (opens_without(attr, ATTR_PRECISE, 0))
        return fail(
            error, ERROR_UNSUPPORTED,
            "this processor cannot sample it so precisely (use :P for the most that it can)");
    if (opens_without(attr, 0, PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR))
        return fail(error, ERROR_UNSUPPORTED, "the kernel will not record one of those registers");
    if (opens_without(attr, 0, PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE))
        return fail(error, ERROR_UNSUPPORTED, "page sizes need Linux 5.11 or later");
    if (opens_without(attr, 0, PERF_SAMPLE_CGROUP))
        return fail(error, ERROR_UNSUPPORTED,
                    "--all-cgroups needs Linux 5.7 or later, with CONFIG_CGROUP_PERF");
    if (attr->aux_action)
        return fail(error, ERROR_UNSUPPORTED,
                    "aux-action needs Linux 6.13 or later, and a trace that can be paused");
    if (attr->type == PERF_TYPE_BREAKPOINT)
        return fail(error, ERROR_INVALID,
                    "the processor cannot watch that (use a length of 1, 2, 4 or 8, an "
                    "address aligned to it, and w, rw or x)");
    if (attr->period && !spec->event.is_traced &&
        (event_spec_is_uncore(spec) || cause == EOPNOTSUPP ||
         (event_spec_is_outside_cores(spec) && cause == EINVAL)))
        return fail(error, ERROR_UNSUPPORTED,
                    "it can be counted, but not sampled (use perch stat, or sample -e cpu-clock)");
    if (cause == ENOENT)
        return fail(error, ERROR_UNSUPPORTED, "this machine does not have it (see 'perch list')");
    return fail(error, error_kind(cause), "the kernel refuses it: %s (-v shows what was asked)",
                g_strerror(cause));
}

bool open_error_is_cgroup(const EventSpec *spec, EventSite site, int cause)
{
    if (!spec->cgroup || cause != ENOENT)
        return false;
    const Attr dummy = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .flags = ATTR_DISABLED};
    auto_fd fd = event_open(&dummy, site, -1);
    return fd < 0;
}

bool open_error_explain(const EventSpec *spec, EventSite site, int cause, GError **error)
{
    if (is_denial(cause) || cause == ENOSYS)
        explain_denial(spec, site, error);
    else if (cause == ENOSPC && spec->event.attr.type == PERF_TYPE_BREAKPOINT)
        error_set(error, ERROR_EXHAUSTED,
                  "the processor has no more breakpoint registers (most have four)");
    else if (open_error_is_cgroup(spec, site, cause))
        error_set(error, ERROR_UNSUPPORTED,
                  "the cgroup %s lacks the perf_event controller (it gets that once any controller "
                  "is written to its parent's cgroup.subtree_control)",
                  spec->cgroup);
    else if (cause == EBUSY)
        error_set(error, ERROR_EXHAUSTED, "another program has its PMU to itself");
    else if (cause == EOVERFLOW)
        error_set(error, ERROR_EXHAUSTED,
                  "its stacks may not be so deep (raise kernel.perf_event_max_stack)");
    else
        explain_unsupported(spec, cause, error);
    g_prefix_error(error, "cannot open %s: ", spec->event.name);
    return false;
}

static u64 limit_of(int resource)
{
    struct rlimit limit = {0};
    getrlimit(resource, &limit);
    return limit.rlim_cur;
}

bool open_error_explain_file_limit(size_t wanted, GError **error)
{
    enum { OTHER_FILES = 1024 };
    return fail(error, ERROR_EXHAUSTED,
                "these events and threads need %zu open files, and the limit is %" PRIu64
                " (run perch with sudo, have root raise ulimit -Hn to %zu, or use -a)",
                wanted, limit_of(RLIMIT_NOFILE), wanted + OTHER_FILES);
}

bool open_error_explain_memory(size_t wanted, int cause, GError **error)
{
    if (cause != EPERM)
        return fail(error, error_kind(cause),
                    "cannot get %zu KiB for the buffers: %s (use a smaller -m)", wanted >> 10,
                    g_strerror(cause));
    return fail(error, ERROR_EXHAUSTED,
                "the buffers need %zu KiB of locked memory, and this user has only what other "
                "recorders have left of %" PRId64 " KiB for each CPU and %" PRIu64
                " KiB more (use a smaller -m, or raise ulimit -l)",
                wanted >> 10, host_kernel_setting("perf_event_mlock_kb", 0),
                limit_of(RLIMIT_MEMLOCK) >> 10);
}
