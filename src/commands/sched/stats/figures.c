#include "commands/sched/stats/figures.h"

#include <math.h>

/* A table of these ends in a zeroed one. The names are those that perf prints. */
typedef struct {
    const char *name, *meaning;
    enum { AMOUNT, PART_OF_PREVIOUS, OCCURRENCES } kind;
    u32 first_version, last_version; /* 0: no limit */
} Counter;

static const Counter cpu_counters[] = {
    {"yld_count", "calls of sched_yield()"},
    {"array_exp", "always 0"},
    {"sched_count", "calls of schedule()"},
    {"sched_goidle", "calls of schedule() that found nothing to run", PART_OF_PREVIOUS},
    {"ttwu_count", "wake-ups by this CPU"},
    {"ttwu_local", "wake-ups of a task onto this same CPU", PART_OF_PREVIOUS},
    {"rq_cpu_time", "nanoseconds that tasks ran"},
    {"run_delay", "nanoseconds that tasks waited to run", PART_OF_PREVIOUS},
    {"pcount", "time slices"},
    {0},
};

/* A domain has these for each state that the CPU can be in when it balances. */
static const Counter balancing_counters[] = {
    {"lb_count", "attempts to balance the load", OCCURRENCES},
    {"lb_balanced", "attempts that found it balanced", OCCURRENCES},
    {"lb_failed", "attempts that could move no task", OCCURRENCES},
    {"lb_imbalance", "sum of the imbalances found", .last_version = 16},
    {"lb_imbalance_load", "sum of the imbalances in load", .first_version = 17},
    {"lb_imbalance_util", "sum of the imbalances in utilisation", .first_version = 17},
    {"lb_imbalance_task", "sum of the imbalances in number of tasks", .first_version = 17},
    {"lb_imbalance_misfit", "tasks found too large for their CPU", .first_version = 17},
    {"lb_gained", "tasks pulled"},
    {"lb_hot_gained", "tasks pulled although their cache was hot"},
    {"lb_nobusyq", "attempts that found no busier queue", OCCURRENCES},
    {"lb_nobusyg", "attempts that found no busier group", OCCURRENCES},
    {0},
};

enum { ATTEMPTS, BALANCED, FAILED, GAINED_FROM_END = 4 };

static const struct {
    const char *title;
    Counter counters[4];
} later_sections[] = {
    {"Category active_load_balance()",
     {{"alb_count", "attempts to push a running task away"},
      {"alb_failed", "such attempts that failed"},
      {"alb_pushed", "running tasks pushed away"}}},
    {"Category sched_balance_exec()",
     {{"sbe_count", "unused"}, {"sbe_balanced", "unused"}, {"sbe_pushed", "unused"}}},
    {"Category sched_balance_fork()",
     {{"sbf_count", "unused"}, {"sbf_balanced", "unused"}, {"sbf_pushed", "unused"}}},
    {"Wakeup Info",
     {{"ttwu_wake_remote", "wake-ups of a task that last ran on another CPU here"},
      {"ttwu_move_affine", "wake-ups that moved a task, as its cache was cold"},
      {"ttwu_move_balance", "wake-ups that started passive balancing"}}},
};

typedef struct {
    const SchedstatLine *line;
    const u64 *next; /* of its counters */
    const char *section, *prefix;
    GArray *figures;
} Naming;

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static const char *joined(const char *first, const char *second)
{
    g_autofree char *text = g_strconcat(first, second, NULL);
    return g_intern_string(text);
}

static Figure *add_figure(const Naming *naming, const char *name, const char *meaning, double value)
{
    GArray *figures = naming->figures;
    ARRAY_ADD(Figure, figures, .section = naming->section, .name = joined(naming->prefix, name),
              .meaning = meaning, .value = value, .percent = NAN, .jiffies = NAN);
    return &g_array_index(figures, Figure, figures->len - 1);
}

static void add_counters(Naming *naming, const Counter *counter)
{
    const SchedstatLine *line = naming->line;
    for (; counter->name; counter++) {
        if (line->version < counter->first_version ||
            line->version > (counter->last_version ?: NEWEST_SCHEDSTAT))
            continue;
        const double mean = (double)*naming->next++ / line->cpu_count;
        Figure *figure = add_figure(naming, counter->name, counter->meaning, mean);
        if (counter->kind == PART_OF_PREVIOUS)
            figure->percent = 100 * ratio(mean, figure[-1].value);
        else if (counter->kind == OCCURRENCES)
            figure->jiffies = ratio((double)line->jiffies, mean);
    }
}

static void add_balancing(Naming *naming, const char *state)
{
    const u64 *counts = naming->next;
    naming->section = joined("Category ", state);
    naming->prefix = joined(state, "_");
    add_counters(naming, balancing_counters);
    /* The kernel updates the counters while they are read, so they may not quite add up. */
    const double successes =
        (double)saturating_subtract(counts[ATTEMPTS], counts[BALANCED] + counts[FAILED]);
    add_figure(naming, "lb_success_count", "attempts that moved a task",
               successes / naming->line->cpu_count)
        ->is_derived = true;
    Figure *pulled = add_figure(naming, "lb_avg_pulled", "tasks that each of those pulled",
                                ratio((double)naming->next[-GAINED_FROM_END], successes));
    pulled->is_derived = pulled->is_ratio = true;
}

GArray *figures_of(const SchedstatLine *line)
{
    Naming naming = {
        .line = line, .next = line->counters, .prefix = "", .figures = ARRAY_OF(Figure)};
    if (line->domain == NO_DOMAIN) {
        add_counters(&naming, cpu_counters);
        return naming.figures;
    }
    /* Version 16 swapped the first two. */
    add_balancing(&naming, line->version < 16 ? "idle" : "busy");
    add_balancing(&naming, line->version < 16 ? "busy" : "idle");
    add_balancing(&naming, "newidle");
    naming.prefix = "";
    for (size_t i = 0; i < G_N_ELEMENTS(later_sections); i++) {
        naming.section = later_sections[i].title;
        add_counters(&naming, later_sections[i].counters);
    }
    return naming.figures;
}

const Figure *figure_named(const GArray *figures, const char *name)
{
    FOR_EACH(Figure, figure, figures)
        if (figure->name == name)
            return figure;
    return NULL;
}

GArray *figures_union(const GArray *first, const GArray *second)
{
    GArray *all = g_array_copy((GArray *)first);
    guint place = 0;
    FOR_EACH(Figure, figure, second) {
        const Figure *known = figure_named(all, figure->name);
        if (known)
            place = (guint)(known - (const Figure *)all->data);
        else
            g_array_insert_vals(all, place, figure, 1);
        place++;
    }
    return all;
}
