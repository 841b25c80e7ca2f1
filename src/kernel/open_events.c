#include "kernel/open_events.h"

#include "base/file/file.h"
#include "base/text.h"
#include "events/groups.h"
#include "kernel/open_error.h"
#include "kernel/open_fallback.h"
#include "system/cgroup.h"
#include "system/cpu_list.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

enum { LEAST_ATTEMPTS = 3, MOST_GROUP_ATTEMPTS = 12, ATTACH_TIMEOUT_MICROSECONDS = 2000000 };

typedef struct {
    Counters *counters;
    const OpenRequest *request;
    const Target *target;
    MessageFunction *warn;
    unsigned forbidden_threads, exited_threads;
    /* The last failure. */
    EventSpec *failed_spec;
    EventSite site;
    bool was_member;
} Opener;

typedef struct {
    EventSpec **members;
    u32 count;
} Group;

static bool is_wide(const Opener *opener, const EventSpec *spec)
{
    return opener->target->kind == TARGET_CPUS || event_spec_is_uncore(spec) || spec->tracks_kernel;
}

/* Only a group's leader is enabled and disabled. Its members follow it. */
static void set_life_cycle(const Opener *opener, EventSpec *spec, const EventSpec *leader)
{
    const bool is_per_thread = !is_wide(opener, leader);
    const bool on_exec = is_per_thread && opener->target->kind == TARGET_COMMAND &&
                         (opener->request->starts_on_exec ||
                          spec == opener->request->tracking_event || spec->is_always_on);
    u64 *flags = &spec->event.attr.flags;
    *flags &= ~(ATTR_DISABLED | ATTR_ENABLE_ON_EXEC | ATTR_INHERIT);
    *flags |= spec == leader ? ATTR_DISABLED | (on_exec ? ATTR_ENABLE_ON_EXEC : 0) : 0;
    *flags |= is_per_thread && choice_or(leader->sampling.inherit, opener->target->inherits)
                  ? ATTR_INHERIT
                  : 0;
}

static bool is_of_system_calls(const EventSpec *spec)
{
    const char *name = spec->tracepoint ?: "";
    return g_str_has_prefix(name, "syscalls:") || g_str_has_prefix(name, "raw_syscalls:");
}

/* Returns 0, or the errno. */
static int open_at(Opener *opener, Group group, EventSite site, u32 thread)
{
    EventDescriptor leader = {.fd = -1};
    for (u32 i = 0; i < group.count; i++) {
        EventSpec *spec = group.members[i];
        if (spec->is_unsupported || spec->tool ||
            (site.cpu >= 0 && spec->cpus && !sorted_ints_have(spec->cpus, site.cpu)))
            continue;
        set_life_cycle(opener, spec, leader.spec ?: spec);
        EventDescriptor descriptor = {.fd = event_open(&spec->event.attr, site, leader.fd),
                                      .spec = spec,
                                      .site = site,
                                      .thread = thread,
                                      .leads = !leader.spec,
                                      .starts_on_exec =
                                          spec->event.attr.flags & ATTR_ENABLE_ON_EXEC,
                                      .is_slow_to_close = is_of_system_calls(spec)};
        if (descriptor.fd < 0) {
            opener->failed_spec = spec;
            opener->site = site;
            opener->was_member = leader.spec;
            return errno;
        }
        g_array_append_val(opener->counters->descriptors, descriptor);
        leader = leader.spec ? leader : descriptor;
    }
    return 0;
}

static GArray *cpus_for(const Opener *opener, const EventSpec *leader)
{
    const Target *target = opener->target;
    if (!opener->request->on_each_cpu && !is_wide(opener, leader))
        return ARRAY_ADD(int, ARRAY_OF(int), -1);
    const bool is_everywhere = leader == opener->request->tracking_event || leader->tracks_kernel;
    return cpu_list_common(is_everywhere ? target->online : target->cpus, leader->cpus);
}

static bool opens_alone(const Opener *opener)
{
    auto_fd alone = event_open(&opener->failed_spec->event.attr, opener->site, -1);
    return alone >= 0;
}

/* Whether to go on without a thread: it has exited, or it is one of a user's many threads and has
 * changed its credentials or forbidden tracing. */
static bool may_skip(Opener *opener, int cause)
{
    const TargetKind kind = opener->target->kind;
    if (cause == ESRCH && opens_alone(opener)) /* a child that took over its events exited */
        return false;
    opener->exited_threads += cause == ESRCH;
    if (!is_denial(cause) || (kind != TARGET_USER && kind != TARGET_ALL_THREADS))
        return cause == ESRCH;
    auto_fd own = event_open(&opener->failed_spec->event.attr,
                             (EventSite){.tid = 0, .cpu = opener->site.cpu}, -1);
    opener->forbidden_threads += own >= 0;
    return own >= 0;
}

static int open_everywhere(Opener *opener, Group group, int cgroup)
{
    const GArray *threads = opener->target->threads;
    const bool is_per_thread = !is_wide(opener, group.members[0]);
    g_autoptr(GArray) cpus = cpus_for(opener, group.members[0]);
    opener->forbidden_threads = opener->exited_threads = 0;
    for (u32 thread = 0; thread < (is_per_thread ? threads->len : 1); thread++) {
        const pid_t tid = is_per_thread ? g_array_index(threads, ThreadStatus, thread).tid : cgroup;
        int cause = 0;
        for (guint i = 0; i < cpus->len && !cause; i++)
            cause = open_at(opener, group,
                            (EventSite){.tid = tid,
                                        .cpu = g_array_index(cpus, int, i),
                                        .is_cgroup = cgroup >= 0},
                            thread);
        /* A thread that exits between the opening of a leader and of its member gives ENODEV. */
        if (cause &&
            !may_skip(opener,
                      is_per_thread && opener->was_member && cause == ENODEV ? ESRCH : cause))
            return cause;
    }
    return 0;
}

static size_t descriptors_wanted(const Opener *opener)
{
    const Target *target = opener->target;
    const bool per_cpu = opener->request->on_each_cpu || target->kind == TARGET_CPUS;
    return (size_t)(opener->request->specs->len + (opener->request->tracking_event != NULL)) *
           MAX(target->threads->len, 1) * (per_cpu ? target->cpus->len : 1);
}

/* Whether a refusal only means that this machine cannot count the event. */
static bool means_unsupported(const EventSpec *spec, int cause)
{
    return spec->event.attr.type != PERF_TYPE_BREAKPOINT &&
           (cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV || cause == ENXIO ||
            cause == EINVAL);
}

/* Changes the request so that another try may succeed; false if nothing will help. */
static bool adapt(Opener *opener, Group group, int cause, unsigned *attempts, GError **error)
{
    EventSpec *spec = opener->failed_spec, *leader = group.members[0];
    if (cause == EMFILE)
        return open_error_explain_file_limit(descriptors_wanted(opener), error);
    if (cause == ESRCH || (opener->was_member && opens_alone(opener))) {
        /* A thread that has just forked may have swapped its events, including the leader, with the
         * child. So retry before giving up on the group. */
        if (++*attempts < MOST_GROUP_ATTEMPTS)
            return true;
        return (leader->is_weak && !leader->reads_values &&
                event_group_split(opener->request->specs, leader->event.index)) ||
               fail(error, ERROR_EXHAUSTED,
                    "%s does not fit in one group with %s: there may be too few counters (split "
                    "the group, or end it with :W to let perch do so)",
                    spec->event.name, leader->event.name);
    }
    if (open_fallback_apply(spec, leader, opener->site, &cause, opener->warn))
        return true;
    spec->is_unsupported = opener->request->allows_unsupported && means_unsupported(spec, cause) &&
                           !open_error_is_cgroup(spec, opener->site, cause);
    return spec->is_unsupported || open_error_explain(spec, opener->site, cause, error);
}

static bool check_sites(const Opener *opener, Group group, GError **error)
{
    const EventSpec *leader = group.members[0];
    g_autoptr(GArray) cpus = cpus_for(opener, leader);
    if (leader->cgroup && (opener->target->kind != TARGET_CPUS || event_spec_is_uncore(leader)))
        return fail(
            error, ERROR_INVALID,
            "%s cannot be limited to a cgroup: that takes whole CPUs, and an event of the cores",
            leader->event.name);
    for (u32 i = 0; i < group.count; i++)
        if (group.members[i]->names_cpus && cpus->len && g_array_index(cpus, int, 0) < 0)
            return fail(error, ERROR_INVALID, "the term 'cpu' of %s needs whole CPUs (add -a)",
                        group.members[i]->event.name);
    return true;
}

/* `specs` may be regrouped. Returns the index of the next leader, or 0 on failure. */
static u32 open_group(Opener *opener, GPtrArray *specs, u32 first, GError **error)
{
    Group group = {.members = (EventSpec **)&specs->pdata[first],
                   .count = event_group_end(specs, first) - first};
    const char *cgroup_name = group.members[0]->cgroup;
    if (!check_sites(opener, group, error))
        return 0;
    auto_fd cgroup = cgroup_name ? cgroup_open(cgroup_name, error) : -1;
    if (cgroup_name && cgroup < 0)
        return 0;
    const guint before = opener->counters->descriptors->len;
    unsigned attempts = 0;
    for (int cause; (cause = open_everywhere(opener, group, cgroup));) {
        counters_truncate(opener->counters, before);
        if (!adapt(opener, group, cause, &attempts, error))
            return 0;
        group.count = event_group_end(specs, first) - first;
    }
    return first + group.count;
}

static bool open_list(Opener *opener, GPtrArray *specs, GError **error)
{
    for (u32 next = 0; next < specs->len;)
        if (!(next = open_group(opener, specs, next, error)))
            return false;
    return true;
}

static bool open_all(Opener *opener, GError **error)
{
    g_autoptr(GPtrArray) tracking_events = g_ptr_array_new();
    if (opener->request->tracking_event)
        g_ptr_array_add(tracking_events, opener->request->tracking_event);
    counters_truncate(opener->counters, 0);
    /* Open the user's events first, since their errors are the ones worth reporting. */
    return open_list(opener, opener->request->specs, error) &&
           open_list(opener, tracking_events, error);
}

/* A thread created during the attach may or may not have inherited its parent's events, and there
 * is no way to tell. Opening them on it too might count it twice, so start again. */
static bool attach(Opener *opener, Target *target, pid_t command, GError **error)
{
    const i64 deadline = g_get_monotonic_time() + ATTACH_TIMEOUT_MICROSECONDS;
    const bool may_grow =
        target->inherits && target->kind != TARGET_COMMAND && target->kind != TARGET_CPUS;
    for (unsigned attempt = 1;; attempt++) {
        if (!open_all(opener, error))
            return false;
        g_autoptr(GArray) threads =
            may_grow ? target_list_threads(target, command, target->threads) : NULL;
        const unsigned new_threads = threads ? target_count_new_threads(target, threads) : 0;
        if (!new_threads)
            return true;
        if (attempt >= LEAST_ATTEMPTS && g_get_monotonic_time() > deadline) {
            opener->warn("note: %u thread%s started while perch was attaching, and may be missed",
                         new_threads, plural(new_threads));
            return true;
        }
        g_array_unref(target->threads);
        target->threads = g_steal_pointer(&threads);
    }
}

static bool set_filter_and_id(EventDescriptor *descriptor, GError **error)
{
    EventSpec *spec = descriptor->spec;
    ioctl(descriptor->fd, PERF_EVENT_IOC_ID, &descriptor->id);
    g_array_append_val(spec->event.ids, descriptor->id);
    if (!spec->filter || ioctl(descriptor->fd, PERF_EVENT_IOC_SET_FILTER, spec->filter) == 0)
        return true;
    if (!spec->tracepoint)
        return fail(error, error_kind(errno), "the kernel refuses the filter '%s' for %s: %s",
                    spec->filter, spec->event.name, g_strerror(errno));
    return fail(error, ERROR_INVALID,
                "the kernel refuses the filter '%s' for %s ('perch list --details %s' shows its "
                "fields)",
                spec->filter, spec->event.name, spec->tracepoint);
}

static bool check_counted_events(const GPtrArray *specs, GError **error)
{
    FOR_EACH_POINTER(EventSpec, spec, specs) {
        if (spec->sampling.filter && !spec->event.attr.period)
            return fail(error, ERROR_INVALID,
                        "the count of %s cannot be filtered, as it is not a tracepoint (perch "
                        "record can filter its samples)",
                        spec->event.name);
        if (spec->sampling.aux_action && !spec->event.attr.aux_action)
            return fail(error, ERROR_INVALID,
                        "%s steers a hardware trace, which has no count (use perch record)",
                        spec->typed);
        if (pmu_trace_type(spec->pmu) && !spec->event.is_traced)
            return fail(error, ERROR_UNSUPPORTED,
                        "%s gives a hardware trace, which has no count (use perch record)",
                        spec->typed);
    }
    return true;
}

/* A name may stand for several events, as on a hybrid machine. One of them must have a CPU. */
static bool check_each_has_a_cpu(const Opener *opener, GError **error)
{
    const GPtrArray *specs = opener->request->specs;
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(EventSpec, spec, specs) {
        g_autoptr(GArray) cpus = cpus_for(opener, spec);
        if (cpus->len)
            g_hash_table_add(placed, GUINT_TO_POINTER(spec->origin));
    }
    FOR_EACH_POINTER(EventSpec, spec, specs)
        if (!g_hash_table_contains(placed, GUINT_TO_POINTER(spec->origin)))
            return fail(error, ERROR_INVALID,
                        "%s is on none of the CPUs being measured (its PMU's folder in "
                        "/sys/bus/event_source/devices, or its 'cpu' term, says where it is)",
                        spec->typed);
    return true;
}

static bool check_any_left(const Opener *opener, GError **error)
{
    const Target *target = opener->target;
    return target->kind == TARGET_CPUS || target->threads->len > opener->exited_threads ||
           fail(error, ERROR_NOT_FOUND, "%s",
                target->kind == TARGET_USER ? "that user has no processes"
                                            : "what was to be measured has exited");
}

static void allow_more_files(struct rlimit *before)
{
    getrlimit(RLIMIT_NOFILE, before);
    g_autofree char *text = file_read_text(AT_FDCWD, "/proc/sys/fs/nr_open");
    rlim_t most = g_ascii_strtoull(text ?: "", NULL, 10);
    /* Only root may raise the hard limit. */
    if (most <= before->rlim_max ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){.rlim_cur = most, .rlim_max = most}) != 0)
        setrlimit(RLIMIT_NOFILE,
                  &(struct rlimit){.rlim_cur = before->rlim_max, .rlim_max = before->rlim_max});
}

bool counters_open(Counters *counters, const OpenRequest *request, Target *target, pid_t command,
                   MessageFunction *warn, GError **error)
{
    *counters = (Counters){.descriptors = ARRAY_OF(EventDescriptor),
                           .tracking_event = request->tracking_event,
                           .is_embedded = request->is_embedded};
    Opener opener = {.counters = counters, .request = request, .target = target, .warn = warn};
    if (!request->is_embedded)
        allow_more_files(&counters->file_limit);
    g_array_unref(target->threads);
    target->threads = target_list_threads(target, command, NULL);
    if (!check_counted_events(request->specs, error) || !check_any_left(&opener, error) ||
        !check_each_has_a_cpu(&opener, error) || !attach(&opener, target, command, error) ||
        !check_any_left(&opener, error))
        return false;
    if (opener.forbidden_threads == target->threads->len && opener.forbidden_threads)
        return open_error_explain(opener.failed_spec, opener.site, EACCES, error);
    if (opener.forbidden_threads)
        warn("warning: left out %u thread%s that this user may not watch (run perch with sudo)",
             opener.forbidden_threads, plural(opener.forbidden_threads));
    FOR_EACH_POINTER(EventSpec, spec, request->specs)
        g_array_set_size(spec->event.ids, 0);
    FOR_EACH(EventDescriptor, descriptor, counters->descriptors)
        if (!set_filter_and_id(descriptor, error))
            return false;
    return true;
}
