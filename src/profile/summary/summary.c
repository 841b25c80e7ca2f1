#include "profile/summary/summary.h"

#include "profile/collect/own_frames.h"
#include "profile/loaded_profile.h"

/* A wait matters from this share of the elapsed time, and this length. */
#define LEAST_WAIT_PERCENT 2.0
#define SHORTEST_WAIT (2 * NS_PER_MS)
/* A path that has more waits than this whose wakers are unknown is not worth showing. */
#define MOST_UNEXPLAINED_PERCENT 10.0
/* Threads that take turns keep the path running, and lose their time beside it. */
#define CONTENDED_PERCENT 25.0
#define LARGE_PERCENT 10.0
#define WITHOUT_LINES_PERCENT 50.0

static bool has_times_in_header(const Header *header, u64 *elapsed)
{
    u64 first, last;
    const bool has_them = header_sample_times(header, &first, &last) && first;
    *elapsed = has_them ? time_between(first, last) : 0;
    return has_them;
}

ReportOptions summary_options(ReportOptions options, const FilterOptions *filter,
                              const Header *header)
{
    ExtraNeeds needs = {.needs = NEEDS_LIFE,
                        .detail =
                            DETAIL_SYMBOLS | DETAIL_LINES | (options.inlines ? DETAIL_INLINES : 0),
                        .stacks = true,
                        .hits = filter->time || !has_times_in_header(header, &(u64){0})};
    if (header_has_waits(header))
        needs = extra_needs_union(needs, CRITICAL_PATH_NEEDS);
    options.extra_needs = extra_needs_union(options.extra_needs, needs);
    return options;
}

static u64 find_elapsed(const Profile *profile)
{
    u64 start, end, elapsed;
    if (!profile->hits && has_times_in_header(profile->session->header, &elapsed))
        return elapsed;
    profile_time_span(profile, &start, &end);
    return end - start;
}

/* Prefers a table that tells time. */
static const HistogramTable *main_table(const Histogram *histogram)
{
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables)
        if (table->tallies->len && table_has_durations(table) &&
            !event_wait_kind(table_event(table)))
            return table;
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables)
        if (table->tallies->len)
            return table;
    return NULL;
}

/* A launcher, such as env, soon gives way to the program. */
static const Execution *longest_execution(const ThreadLife *process, u64 elapsed)
{
    const Execution *longest = process->execution;
    u64 until = process->exited_at ?: longest->since + elapsed, most = 0;
    for (const Execution *each = longest; each && each->since;
         until = each->since, each = each->earlier) {
        if (time_between(each->since, until) > most) {
            most = time_between(each->since, until);
            longest = each;
        }
    }
    return longest;
}

static void count_threads(Summary *summary, const GPtrArray *tallies)
{
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    const ThreadLife *first_root = NULL;
    bool has_one_root = true;
    FOR_EACH_POINTER(Tally, tally, tallies) {
        const ThreadLife *life = tally->context->life;
        if (!life || !g_hash_table_add(threads, (void *)life) ||
            !g_hash_table_add(processes, (void *)life->process))
            continue;
        const ThreadLife *root = life->process->origin;
        while (root->creator && root->creator->process->comm)
            root = root->creator->process->origin;
        first_root = first_root ?: root;
        has_one_root &= root == first_root;
    }
    summary->thread_count = g_hash_table_size(threads);
    summary->process_count = g_hash_table_size(processes);
    if (first_root && has_one_root)
        summary->command = longest_execution(first_root, summary->elapsed);
}

/* By anything but the time. */
static bool is_filtered(const Filter *filter)
{
    return filter->comms || filter->pids || filter->tids || filter->cpus || filter->conditions ||
           filter_looks_at_places(filter);
}

static TargetUsage usage_of_selection(const Summary *summary)
{
    const Filter *filter = summary->query.profile.filter;
    const TargetUsage usage = header_usage(summary->profile->session->header);
    return is_filtered(filter) || filter->times ? (TargetUsage){.peak_memory = usage.peak_memory}
                                                : usage;
}

/* Only a clock's samples should add up to what the kernel counted. */
static u64 find_unsampled_time(const Summary *summary)
{
    const u64 missing = time_between(summary->running.period, summary->usage.cpu_time);
    return attr_is_clock(&summary->event->attr) && missing > LONGEST_TICK &&
                   percent_of(missing, summary->usage.cpu_time) >= LARGE_PERCENT
               ? missing
               : 0;
}

/* A filter may have left only idle threads, which are then what is wanted. */
static GHashTable *idle_threads_among(const Profile *profile, const GPtrArray *tallies)
{
    FOR_EACH_POINTER(Tally, tally, tallies)
        if (!g_hash_table_contains(profile->idle_threads, tally->context->life))
            return profile->idle_threads;
    return NULL;
}

static CriticalPath *find_path(const Summary *summary)
{
    if (!summary->has_waits || is_filtered(summary->query.profile.filter))
        return NULL;
    g_autoptr(CriticalPath) path = critical_path_new(summary->histogram, 0);
    return path && path->is_of_command &&
                   percent_of(path->unexplained, path->end - path->start) <=
                       MOST_UNEXPLAINED_PERCENT
               ? g_steal_pointer(&path)
               : NULL;
}

u64 summary_cost(const Summary *summary, const Hotspot *hotspot)
{
    if (summary->path && hotspot->key == BY_LINE && !activity_is_busy(hotspot->activity))
        return hotspot->on_path;
    return hotspot->key == BY_LINE && hotspot->activity == ACTIVITY_DEPENDENT &&
                   summary->main_activity != ACTIVITY_DEPENDENT
               ? 0
               : hotspot->weight.period;
}

static int compare_waits(const void *a, const void *b, void *summary)
{
    return COMPARE(summary_cost(summary, b), summary_cost(summary, a));
}

static void keep_waits_that_matter(Summary *summary)
{
    g_array_sort_with_data(summary->waits, compare_waits, summary);
    guint count = 0;
    FOR_EACH(Hotspot, wait, summary->waits) {
        const u64 time = summary_cost(summary, wait);
        count +=
            time >= SHORTEST_WAIT && (percent_of(time, summary->elapsed) >= LEAST_WAIT_PERCENT ||
                                      (!count && wait->activity == summary->main_activity));
    }
    g_array_set_size(summary->waits, count);
}

static Activity find_main_activity(const Summary *summary)
{
    const u64 *all = summary->by_activity,
              *times = summary->path ? summary->path->by_activity : all;
    Activity main = ACTIVITY_RUNNING;
    u64 sum = 0;
    for (Activity activity = 0; activity < ACTIVITY_DEPENDENT; activity++) {
        main = times[activity] > times[main] ? activity : main;
        sum += all[activity];
    }
    if (percent_of(all[ACTIVITY_LOCK], sum) >= CONTENDED_PERCENT)
        return ACTIVITY_LOCK;
    /* Without a path, nothing says that the threads that sleep hold up those that are busy. */
    if (!summary->path && !activity_is_busy(main) && all[ACTIVITY_RUNNING] >= summary->elapsed / 2)
        main = ACTIVITY_RUNNING;
    if (main == ACTIVITY_RUNNING && all[ACTIVITY_RUNNABLE] > all[ACTIVITY_RUNNING] / 2)
        return ACTIVITY_RUNNABLE;
    /* Whatever the threads waited for was not recorded. */
    return sum < summary->elapsed / 2 && all[ACTIVITY_DEPENDENT] > sum ? ACTIVITY_DEPENDENT : main;
}

/* NULL unless the first has a fair part of the running time. */
static const Hotspot *first_if_large(const Summary *summary, const GArray *hotspots)
{
    const Hotspot *first = (const Hotspot *)hotspots->data;
    return hotspots->len &&
                   percent_of(first->weight.period, summary->running.period) >= LARGE_PERCENT
               ? first
               : NULL;
}

static const Hotspot *find_largest_cost(const Summary *summary)
{
    FOR_EACH(Hotspot, wait, summary->waits)
        if (wait->activity == summary->main_activity)
            return wait;
    if (!summary->functions->len)
        return NULL;
    const Hotspot *process =
        summary->process_count > 1 ? first_if_large(summary, summary->commands) : NULL;
    return first_if_large(summary, summary->lines)
               ?: first_if_large(summary, summary->functions)
               ?: process ?: (const Hotspot *)summary->functions->data;
}

static void keep_own_lines(Summary *summary)
{
    GArray *own = ARRAY_OF(Hotspot);
    const Binary *bare = NULL;
    u64 bare_period = 0;
    FOR_EACH(Hotspot, line, summary->lines) {
        const Binary *binary = line->place->location->binary;
        if (line->is_own) {
            g_array_append_vals(own, line, 1);
        } else if (line->place->scope.symbol && !g_str_has_prefix(binary->identity.path, "/usr/") &&
                   profile_owner(summary->profile,
                                 profile_place_number(summary->profile, line->place)) ==
                       OWNER_PROGRAM) {
            bare = bare ?: binary;
            bare_period += binary == bare ? line->weight.period : 0;
        }
    }
    if (percent_of(bare_period, summary->running.period) >= WITHOUT_LINES_PERCENT)
        summary->without_lines = bare;
    g_array_unref(summary->lines);
    summary->lines = own;
}

static GArray *find_problems(const Profile *profile, const GPtrArray *tallies)
{
    InternTable *problems = intern_table_new(sizeof(QualityProblem));
    FOR_EACH_POINTER(Tally, tally, tallies)
        quality_problems_add(problems, profile, tally, true);
    return quality_problems_finish(problems);
}

static void analyse(Summary *summary, const GPtrArray *tallies)
{
    const Profile *profile = summary->profile;
    g_autoptr(GPtrArray) busy = g_ptr_array_new();
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    g_autoptr(GPtrArray) waits = g_ptr_array_new();
    g_autoptr(GPtrArray) sleeps = g_ptr_array_new();
    FOR_EACH_POINTER(Tally, tally, tallies) {
        const Activity activity = tally_activity(profile, tally);
        summary->switch_count += activity > ACTIVITY_RUNNABLE ? tally->samples : 0;
        if (activity != ACTIVITY_RUNNING && summary->idle_threads &&
            !(summary->path && summary->path->on_path[tally->number]) &&
            g_hash_table_contains(summary->idle_threads, tally->context->life)) {
            summary->idle_time += tally->period;
            continue;
        }
        summary->by_activity[activity] += tally->period;
        g_ptr_array_add(busy, tally);
        g_ptr_array_add(activity == ACTIVITY_RUNNING ? running : waits, tally);
        if (activity == ACTIVITY_RUNNING)
            weight_add(&summary->running, tally_weight(tally));
        if (activity > ACTIVITY_RUNNABLE) {
            g_ptr_array_add(sleeps, tally);
            summary->wait_period += tally->period;
        }
    }
    summary->unsampled_time = find_unsampled_time(summary);
    summary->by_activity[ACTIVITY_RUNNING] += summary->unsampled_time;
    if (summary->running.samples < FEWEST_SAMPLES)
        g_ptr_array_set_size(running, 0);
    const HotspotSource source = {.functions = summary->tree,
                                  .on_path = summary->path ? summary->path->on_path : NULL};
    summary->main_activity = find_main_activity(summary);
    summary->functions = hotspots_new(&source, running, BY_FUNCTION);
    summary->lines = hotspots_new(&source, running, BY_LINE);
    summary->waits = hotspots_new(&source, waits, BY_LINE);
    summary->commands = hotspots_new(&source, busy, BY_COMMAND);
    hotspots_sort_by_path(summary->commands);
    summary->hot_path = hot_path_find(summary->tree, running);
    summary->running_problems = find_problems(profile, running);
    summary->wait_problems = find_problems(profile, sleeps);
    keep_own_lines(summary);
    keep_waits_that_matter(summary);
    summary->largest_cost = find_largest_cost(summary);
}

static double ns_per_period(const HistogramTable *table, Weight running)
{
    if (table_is_of_time(table))
        return 1;
    const u64 time = running.samples * event_interval(table_event(table));
    return running.period ? (double)time / (double)running.period : 0;
}

Summary *summary_new(const Profile *profile, const Query *collected)
{
    Summary *summary = g_new0(Summary, 1);
    const Header *header = profile->session->header;
    ReportOptions options = loaded_profile_options_for_stacks((ReportOptions){
        .inlines = collected->options.inlines, .wall = query_can_show_wall(header)});
    /* This cannot fail, as it asks for less than was collected. */
    query_init(&summary->query, &options, collected->profile.filter, profile->session, NULL);
    summary->histogram = histogram_new(profile, &summary->query);
    const HistogramTable *table = main_table(summary->histogram);
    g_autoptr(GPtrArray) tallies = table ? g_ptr_array_ref(table->tallies) : g_ptr_array_new();
    summary->profile = profile;
    summary->event = table ? table_event(table) : header->events->pdata[0];
    summary->has_waits = options.wall && table;
    summary->elapsed = find_elapsed(profile);
    summary->tree = hotspot_functions_new(profile);
    summary->usage = usage_of_selection(summary);
    summary->idle_threads = summary->has_waits ? idle_threads_among(profile, tallies) : NULL;
    summary->path = find_path(summary);
    count_threads(summary, tallies);
    analyse(summary, tallies);
    summary->ns_per_period = table ? ns_per_period(table, summary->running) : 0;
    return summary;
}

void summary_free(Summary *summary)
{
    GArray **lists[] = {&summary->functions,    &summary->lines,    &summary->waits,
                        &summary->commands,     &summary->hot_path, &summary->running_problems,
                        &summary->wait_problems};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_clear_pointer(lists[i], g_array_unref);
    g_clear_pointer(&summary->tree, stack_tree_free);
    g_clear_pointer(&summary->path, critical_path_free);
    histogram_free(summary->histogram);
    query_clear(&summary->query);
    g_free(summary);
}
