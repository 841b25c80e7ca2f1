#include "analysis/ledger.h"

#include "base/text.h"
#include "format/topology.h"
#include "system/process.h"

#include <math.h>

/* One run's share of a cell. */
typedef struct {
    Cell *cell;
    double scaled, raw, enabled, running;
    unsigned cpu_count;
    bool takes_turns_by_core;
} Sum;

void average_add(Average *average, double value)
{
    const double before = value - average->mean;
    average->mean += before / ++average->count;
    average->squares += before * (value - average->mean);
}

double average_error(const Average *average)
{
    return average->count > 1 ? sqrt(average->squares / (average->count - 1) / average->count) : 0;
}

double cell_value(const Cell *cell)
{
    return cell->running > 0 ? cell->value.mean : NAN;
}

static bool shares_line(const LedgerOptions *options, const EventSpec *spec, const EventSpec *first)
{
    if (str_equal(spec->event.name, first->event.name))
        return true;
    return event_spec_is_in_core(spec) ? options->merges_core_kinds : !options->keeps_pmus_apart;
}

Ledger *ledger_new(const LedgerOptions *options, const CountSet *counts)
{
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){*options, ARRAY_OF(Line), g_new(u32, counts->specs->len),
                       intern_table_new(sizeof(Part)), ARRAY_OF(double)};
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(EventSpec, spec, counts->specs) {
        const EventSpec *first = g_hash_table_lookup(firsts, GUINT_TO_POINTER(spec->origin));
        const bool is_shared = first && shares_line(options, spec, first);
        const u32 index =
            is_shared ? ledger->line_of_event[first->event.index] : ledger->lines->len;
        if (!is_shared)
            g_array_append_vals(ledger->lines, &(Line){spec, spec->event.name}, 1);
        if (!first)
            g_hash_table_insert(firsts, GUINT_TO_POINTER(spec->origin), spec);
        Line *line = &g_array_index(ledger->lines, Line, index);
        ledger->line_of_event[spec->event.index] = index;
        line->name =
            is_shared && !str_equal(spec->event.name, first->event.name) ? spec->typed : line->name;
        line->spec_count += !spec->is_unsupported;
        line->is_supported |= !spec->is_unsupported;
    }
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_autoptr(GPtrArray) parts = ledger_parts(ledger);
    FOR_EACH_POINTER(Part, part, parts) {
        g_free(part->label);
        g_free(part->cells);
    }
    intern_table_free(ledger->parts);
    g_array_unref(ledger->durations);
    g_array_unref(ledger->lines);
    g_free(ledger->line_of_event);
    g_free(ledger);
}

static char *label_of(Split split, const i32 key[3], const ThreadStatus *thread)
{
    if (split == SPLIT_CORE)
        return g_strdup_printf("S%d-D%d-C%d", key[0], key[1], key[2]);
    if (split == SPLIT_DIE)
        return g_strdup_printf("S%d-D%d", key[0], key[1]);
    if (split != SPLIT_THREAD)
        return g_strdup_printf("%s%d",
                               split == SPLIT_SOCKET ? "S"
                               : split == SPLIT_NODE ? "N"
                                                     : "CPU",
                               key[0]);
    GString *label = g_string_new(NULL);
    text_untrusted(label, thread->comm);
    g_string_append_printf(label, "-%d", thread->tid);
    return g_string_free(label, false);
}

static Part *part_of(Ledger *ledger, const CountSet *counts, const Count *count)
{
    const Split split = ledger->options.split;
    const GArray *places = ledger->options.places;
    /* What has no CPU of its own, such as the duration, goes with the first count. */
    const int cpu =
        count->cpu >= 0 ? count->cpu : MAX(g_array_index(counts->counts, Count, 0).cpu, 0);
    const CpuPlace place = places && (guint)cpu < places->len ? g_array_index(places, CpuPlace, cpu)
                                                              : (CpuPlace){-1, -1, -1, .node = -1};
    const ThreadStatus *thread = split == SPLIT_THREAD && counts->threads->len
                                     ? &g_array_index(counts->threads, ThreadStatus, count->thread)
                                     : &(ThreadStatus){0};
    const i32 keys[][3] = {
        [SPLIT_CPU] = {cpu},
        [SPLIT_CORE] = {place.socket, place.die, place.core},
        [SPLIT_DIE] = {place.socket, place.die},
        [SPLIT_SOCKET] = {place.socket},
        [SPLIT_NODE] = {place.node},
        [SPLIT_THREAD] = {thread->tid},
    };
    Part *part = intern(ledger->parts, keys[split], sizeof keys[split]);
    if (!part->label) {
        *part = (Part){.label = label_of(split, keys[split], thread),
                       .cells = g_new0(Cell, ledger->lines->len)};
        memcpy(part->key, keys[split], sizeof part->key);
    }
    return part;
}

static void add_count(Sum *sum, const Count *count, const Count *before)
{
    const double value = (double)(count->value - MIN(before->value, count->value));
    const double enabled = (double)(count->enabled - MIN(before->enabled, count->enabled));
    const double running = (double)(count->running - MIN(before->running, count->running));
    sum->raw += value;
    sum->scaled += running > 0 && running < enabled ? value * enabled / running : value;
    sum->enabled += enabled;
    sum->running += running;
}

static void settle(const Ledger *ledger, Sum *sum)
{
    Cell *cell = sum->cell;
    /* A thread is on one kind of core or another, so the events of the kinds share its time. */
    if (sum->takes_turns_by_core && sum->running > 0)
        sum->scaled = sum->raw * MAX(sum->enabled / sum->running, 1);
    cell->is_present = true;
    cell->cpu_count = sum->cpu_count;
    cell->enabled += sum->enabled;
    cell->running += sum->running;
    /* If it was never even due to run, there was nothing to count. */
    if (sum->running > 0 || sum->enabled == 0)
        average_add(&cell->value, ledger->options.scales ? sum->scaled : sum->raw);
}

void ledger_add(Ledger *ledger, const CountSet *counts, const CountSet *before)
{
    g_autoptr(InternTable) sums = intern_table_new(sizeof(Sum));
    for (guint i = 0; i < counts->counts->len; i++) {
        Count count = g_array_index(counts->counts, Count, i);
        Count earlier = before && i < before->counts->len ? g_array_index(before->counts, Count, i)
                                                          : (Count){0};
        earlier.value = count.spec->is_gauge ? 0 : earlier.value;
        const u32 index = ledger->line_of_event[count.spec->event.index];
        const Line *line = &g_array_index(ledger->lines, Line, index);
        Cell *cell = &part_of(ledger, counts, &count)->cells[index];
        Sum *sum = intern(sums, (const void *)&cell, sizeof(Cell *));
        sum->cell = cell;
        sum->cpu_count += count.spec == line->spec;
        if (count.cpu < 0 && line->spec_count > 1) {
            sum->takes_turns_by_core = true;
            count.enabled /= line->spec_count;
            earlier.enabled /= line->spec_count;
        }
        add_count(sum, &count, &earlier);
    }
    const GPtrArray *all = intern_values(sums);
    FOR_EACH_POINTER(Sum, sum, all)
        settle(ledger, sum);
    if (!counts->counts->len && ledger->options.split == SPLIT_NONE)
        part_of(ledger, counts, &(Count){0});

    const double duration =
        (double)(counts->time_on - (before ? MIN(before->time_on, counts->time_on) : 0));
    g_array_append_val(ledger->durations, duration);
    average_add(&ledger->duration, duration);
}

static int compare_parts(const void *a, const void *b)
{
    const i32 *first = (*(Part *const *)a)->key, *second = (*(Part *const *)b)->key;
    int order = COMPARE(first[0], second[0]);
    order = order ?: COMPARE(first[1], second[1]);
    return order ?: COMPARE(first[2], second[2]);
}

GPtrArray *ledger_parts(const Ledger *ledger)
{
    GPtrArray *parts = g_ptr_array_copy(intern_values(ledger->parts), NULL, NULL);
    g_ptr_array_sort(parts, compare_parts);
    return parts;
}
