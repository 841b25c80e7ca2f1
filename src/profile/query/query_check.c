#include "profile/query/query_check.h"

#include "base/error.h"
#include "perfdata/topology.h"

#define SAMPLE_CPU_ADVICE \
    "needs samples that say which CPU they are from (record with --sample-cpu)"

/* The union of the events' branch filters; 0 if none has a stack of taken branches. */
static u64 branch_kinds(const Header *header)
{
    u64 kinds = 0;
    FOR_EACH_POINTER(Event, event, header->events)
        if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
            !attr_has_branch_calls(&event->attr))
            kinds |= event->attr.branch_sample_type ?: PERF_SAMPLE_BRANCH_ANY;
    return kinds;
}

static bool check_branches(const Query *query, const Header *header, GError **error)
{
    const ReportOptions *options = &query->options;
    if (options->has_branch_history && !branch_kinds(header))
        return fail(error, ERROR_UNSUPPORTED,
                    "the samples have no branch stacks to take a history from (sample with -b)");
    if (options->has_branch_history && options->ignored_callees)
        return fail(error, ERROR_INVALID,
                    "--branch-history and --ignore-callees cannot be used together");
    bool is_of_blocks = options->is_of_blocks;
    FOR_EACH(Field, key, query->keys)
        is_of_blocks |= (key->needs & NEEDS_BLOCK) != 0;
    if (is_of_blocks && !(branch_kinds(header) & PERF_SAMPLE_BRANCH_ANY))
        return fail(error, ERROR_UNSUPPORTED,
                    "basic blocks need branch stacks of every kind of branch (record with -b)");
    if (query->is_of_branches && !(header_sample_type(header) & PERF_SAMPLE_BRANCH_STACK))
        return fail(error, ERROR_UNSUPPORTED,
                    "--branch-stack: this recording has no branch stacks");
    return true;
}

/* The name of something in the query that searches stacks; or NULL. */
static const char *stack_searcher(const Query *query)
{
    const ReportOptions *options = &query->options;
    const char *name = options->parent            ? "--parent"
                       : options->excludes_other  ? "--exclude-other"
                       : options->ignored_callees ? "--ignore-callees"
                       : options->borrows_graphs  ? "--show-ref-call-graph"
                                                  : NULL;
    FOR_EACH(Field, key, query->keys)
        name = name ?: key->needs & NEEDS_PARENT ? "the key 'parent'" : NULL;
    return name;
}

static bool check_stacks(const Query *query, const Session *session, GError **error)
{
    const char *name = stack_searcher(query);
    if (name && !query_can_show_children(session))
        return fail(error, ERROR_UNSUPPORTED, "%s needs stacks (sample with -g)", name);
    return !name || !query->is_of_branches ||
           fail(error, ERROR_INVALID,
                "%s is for samples, and not for branches (add --no-branch-stack)", name);
}

static bool has_namespaces(const Header *header)
{
    FOR_EACH_POINTER(Event, event, header->events)
        if (event->attr.flags & ATTR_NAMESPACES)
            return true;
    return false;
}

static bool check_key(const Query *query, const Field *key, const Session *session, GError **error)
{
    const char *lack = NULL;
    if (key->needs & NEEDS_BRANCH && !query->is_of_branches)
        lack = "needs a recording with branch stacks, and --branch-stack";
    else if (key->needs & NEEDS_HISTORY && !query->options.has_branch_history)
        lack = "needs --branch-history";
    else if (key->needs & NEEDS_SLEEP && !header_has_waits(session->header))
        lack = "needs a recording of waits (record with --off-cpu)";
    else if (key->needs & NEEDS_LIFE && !session->reader)
        lack = "needs a recording";
    else if (key->needs & NEEDS_CPU && !(header_sample_type(session->header) & PERF_SAMPLE_CPU))
        lack = SAMPLE_CPU_ADVICE;
    else if (key->sample_type & PERF_SAMPLE_CGROUP &&
             !(header_sample_type(session->header) & PERF_SAMPLE_CGROUP))
        lack = "needs samples that say which cgroup they are from (sample with --all-cgroups)";
    else if (key->needs & NEEDS_CGROUP_NAMESPACE && !has_namespaces(session->header))
        lack = "needs the threads' namespaces (sample with --namespaces)";
    return !lack || fail(error, ERROR_UNSUPPORTED, "the key '%s' %s", key->name, lack);
}

static bool check_sockets(const Query *query, const Session *session, GError **error)
{
    if (!(header_sample_type(session->header) & PERF_SAMPLE_CPU))
        return fail(error, ERROR_UNSUPPORTED, "--socket-filter " SAMPLE_CPU_ADVICE);
    if (!query->cpu_places->len)
        return fail(error, ERROR_UNSUPPORTED,
                    "the recording does not say which socket each CPU is in (use the key cpu, or "
                    "--cpu)");
    FOR_EACH(CpuPlace, place, query->cpu_places)
        if (!query->options.socket || place->socket == query->socket)
            return true;
    return fail(error, ERROR_NOT_FOUND,
                "--socket-filter: the machine had no socket %d (--sort socket lists them)",
                query->socket);
}

static bool check_needs(const Query *query, GError **error)
{
    const Needs needs = query->profile.needs;
    return !(needs & NEEDS_HISTORY && needs & (NEEDS_RAW | NEEDS_ACCESS | NEEDS_SLEEP)) ||
           fail(error, ERROR_INVALID,
                "a branch history cannot be shown together with tracepoints, memory accesses or "
                "waits");
}

bool query_check(const Query *query, const Session *session, GError **error)
{
    const ReportOptions *options = &query->options;
    if (!check_branches(query, session->header, error) || !check_stacks(query, session, error))
        return false;
    if (options->hierarchy && options->children == CHOICE_YES)
        return fail(error, ERROR_INVALID, "--hierarchy and --children cannot be used together");
    if (options->hierarchy && !query->keys->len)
        return fail(error, ERROR_INVALID, "--hierarchy needs a key to sort on");
    FOR_EACH(Field, key, query->keys)
        if (!check_key(query, key, session, error))
            return false;
    return (!query->cpu_places || check_sockets(query, session, error)) &&
           check_needs(query, error);
}
