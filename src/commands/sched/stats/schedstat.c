#include "commands/sched/stats/schedstat.h"

bool schedstat_levels_match(const SchedstatLine *a, const SchedstatLine *b)
{
    /* On a hybrid processor, domain 0 is SMT for some CPUs and a cluster for others. */
    return a->name && b->name ? a->name == b->name && a->namesakes == b->namesakes
                              : a->domain == b->domain;
}

static bool follows(const SchedstatLine *line, const SchedstatLine *previous)
{
    if (!previous)
        return line->domain == NO_DOMAIN;
    return line->version == previous->version &&
           (line->domain == NO_DOMAIN
                ? line->cpu > previous->cpu
                : line->cpu == previous->cpu && line->domain > previous->domain);
}

static bool snapshots_match(const GArray *lines)
{
    const guint count = lines->len / 2;
    for (guint i = 0; i < count; i++) {
        const SchedstatLine *before = &g_array_index(lines, SchedstatLine, i),
                            *after = before + count;
        if (!follows(before, i ? before - 1 : NULL) || after->cpu != before->cpu ||
            after->domain != before->domain || after->version != before->version ||
            after->jiffies < before->jiffies || after->mask != before->mask)
            return false;
    }
    return lines->len % 2 == 0;
}

static void subtract(SchedstatLine *after, const SchedstatLine *before)
{
    after->jiffies -= before->jiffies;
    after->cpu_count = 1;
    for (unsigned i = 0; i < schedstat_counter_count(after); i++) {
        const u64 growth = after->counters[i] - before->counters[i];
        after->counters[i] = schedstat_counter_is_narrow(after, i) ? (u32)growth : growth;
    }
}

static void add_to_sums(GArray *sums, const SchedstatLine *line)
{
    FOR_EACH(SchedstatLine, sum, sums) {
        if (!schedstat_levels_match(sum, line))
            continue;
        sum->cpu_count++;
        for (unsigned i = 0; i < MOST_DOMAIN_COUNTERS; i++)
            sum->counters[i] += line->counters[i];
        return;
    }
    SchedstatLine first = *line;
    first.cpu = ALL_CPUS;
    first.mask = first.cpus = NULL;
    g_array_append_val(sums, first);
}

GArray *schedstat_growth(const GArray *snapshots, const GArray *cpus, GError **error)
{
    g_autoptr(GArray) lines = ARRAY_OF(SchedstatLine);
    FOR_EACH(SchedstatLine, line, snapshots)
        if (schedstat_is_selected(line, cpus))
            g_array_append_vals(lines, line, 1);
    if (!lines->len)
        return fail_null(error, ERROR_NOT_FOUND, "there are no statistics of the CPUs of -C");
    if (!snapshots_match(lines))
        return fail_null(error, ERROR_DAMAGED,
                         "Incompatible or incomplete schedstat snapshots (if a CPU went offline "
                         "or its domains changed, choose the others with -C)");
    const guint count = lines->len / 2;
    SchedstatLine *before = (SchedstatLine *)lines->data, *after = before + count;
    GArray *growth = ARRAY_OF(SchedstatLine);
    for (guint i = 0; i < count; i++) {
        subtract(&after[i], &before[i]);
        for (guint earlier = i; earlier-- && after[earlier].cpu == after[i].cpu;)
            after[i].namesakes += after[earlier].name == after[i].name;
        add_to_sums(growth, &after[i]);
    }
    return g_array_append_vals(growth, after, count);
}
