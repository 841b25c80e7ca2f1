#include "ui/summary/critical_path_text.h"

#include "fields/place_text.h"

enum { MOST_HOTSPOTS = 8, NUMBERS_WIDTH = 37, DEEPEST_INDENT = 8 };

enum { START, TOTAL, PERCENT, OWN, WORDS, DEPTH, PID, TID, COMMAND, THREAD, MOSTLY };

static const TableColumn columns[] = {
    [START] = {"Start", "start_ns", 9, COLUMN_DURATION},
    [TOTAL] = {"Time", "time_ns", 9, COLUMN_DURATION},
    [PERCENT] = {"Share", "percent", 5, COLUMN_PERCENT},
    [OWN] = {"Own", "own_ns", 9, COLUMN_DURATION},
    [WORDS] = {"Process or thread", .gap = "  "},
    [DEPTH] = {NULL, "depth"},
    [PID] = {NULL, "pid"},
    [TID] = {NULL, "tid"},
    [COMMAND] = {NULL, "command"},
    [THREAD] = {NULL, "thread"},
    [MOSTLY] = {NULL, "mostly"},
};

typedef struct {
    const CriticalPath *path;
    const HotspotPage *page;
    HotspotSource source;
    TablePrinter *printer;
    u64 least;
} StepListing;

static const ThreadLife *thread_of(const CriticalStep *step)
{
    return step->thread ?: step->execution->process;
}

/* Depth first, and children by their starts. */
static int compare_steps(const void *left, const void *right)
{
    const CriticalStep *a = *(CriticalStep *const *)left, *b = *(CriticalStep *const *)right;
    const int by_depth = COMPARE(a->depth, b->depth);
    while (a->depth > b->depth)
        a = a->parent;
    while (b->depth > a->depth)
        b = b->parent;
    while (a->parent != b->parent) {
        a = a->parent;
        b = b->parent;
    }
    return COMPARE(a->start, b->start) ?: COMPARE(thread_of(a)->tid, thread_of(b)->tid) ?: by_depth;
}

/* Nothing if the step's own time is too little to matter. */
static void write_mostly(const StepListing *listing, const CriticalStep *step, int width,
                         GString *out)
{
    if (step->own < listing->least)
        return;
    g_autoptr(GArray) hotspots = hotspots_new(&listing->source, step->tallies, BY_LINE);
    hotspots_sort_by_path(hotspots);
    const Hotspot *largest = (const Hotspot *)hotspots->data;
    if (hotspots->len && largest->on_path >= step->own / 4) {
        text_duration_in_words(out, largest->on_path);
        hotspot_write_phrase(largest, width - (int)out->len - 1, g_string_append_c(out, ' '));
    }
}

static void write_step(const StepListing *listing, const CriticalStep *step)
{
    const CriticalPath *path = listing->path;
    const ThreadLife *thread = thread_of(step);
    TablePrinter *printer = listing->printer;
    const int indent = 2 * (int)MIN(step->depth, DEEPEST_INDENT);
    const int width = listing->page->width - NUMBERS_WIDTH - indent;
    const bool is_process = !step->thread;
    printer_set_unsigned(printer, START, step->start - path->start);
    printer_set_unsigned(printer, TOTAL, step->total);
    printer_set_real(printer, PERCENT, percent_of(step->total, path->end - path->start), 0);
    printer_set_unsigned(printer, OWN, step->own);
    printer_set_unsigned(printer, DEPTH, step->depth);
    printer_set_signed(printer, PID, thread->pid);
    printer_set_signed(printer, TID, thread->tid);
    printer_set_text(printer, COMMAND, execution_command_line(step->execution));
    printer_set_text(printer, THREAD, is_process ? NULL : thread->comm);
    GString *words = printer_compose(printer, WORDS);
    text_repeat(words, ' ', indent);
    if (is_process)
        command_line_write_short(execution_command_line(step->execution), width, words);
    else
        comm_write(thread->comm, thread->tid, g_string_append(words, "threads named "));
    g_autoptr(GString) mostly = g_string_new(NULL);
    write_mostly(listing, step, width - 4, mostly);
    printer_set_text(printer, MOSTLY, mostly->len ? mostly->str : NULL);
    printer_write_row(printer);
    if (mostly->len)
        table_output_text(listing->page->output, "%*s  - %s\n", NUMBERS_WIDTH + indent, "",
                          mostly->str);
}

static void write_steps(StepListing *listing)
{
    TableOutput *output = listing->page->output;
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    u64 rest = 0;
    u32 rest_count = 0;
    FOR_EACH_POINTER(CriticalStep, step, listing->path->steps) {
        if (step->total && step->total >= listing->least) {
            g_ptr_array_add(shown, step);
        } else {
            rest += step->own;
            rest_count += step->own > 0;
        }
    }
    g_ptr_array_sort(shown, compare_steps);
    g_autoptr(TablePrinter) printer = listing->printer =
        printer_new(output, &(TableStyle){.key = "steps"});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    printer_begin(printer);
    printer_write_heading(printer);
    FOR_EACH_POINTER(CriticalStep, step, shown)
        write_step(listing, step);
    printer_end(printer);
    if (rest_count && output->format == TABLE_TEXT) {
        table_output_text(output, "Not listed: %u shorter step%s, ", rest_count,
                          plural(rest_count));
        text_duration_in_words(output->out, rest);
        table_output_text(output, " in all (--percent-limit 0 lists them)\n");
    }
}

static void write_heading(const CriticalPath *path, int width, GString *out)
{
    g_autoptr(GString) parts = g_string_new(NULL);
    text_duration_in_words(g_string_append(out, "Critical path: "), path->end - path->start);
    if (!path->is_of_command) {
        comm_write(path->last->comm, path->last->tid, g_string_append(out, ", which ends in "));
        g_string_append_printf(out, " (--tid %d)", path->last->tid);
    }
    text_char(out, '\n');
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        if (path->by_activity[activity] <= (path->end - path->start) / 200)
            continue;
        text_duration_in_words(g_string_append(parts, parts->len ? ", " : ""),
                               path->by_activity[activity]);
        g_string_append_printf(parts, " %s", activity_phrase(activity));
    }
    text_wrap(out, "  ", parts->str, width, ACTIVITY_COUNT);
    if (path->unexplained > (path->end - path->start) / 20)
        text_wrap(out, "Warning: ",
                  "the path cannot follow waits whose wakers were not recorded (record as root, "
                  "with all the processes that take part)",
                  width, 2);
    text_char(out, '\n');
}

void critical_path_write(const CriticalPath *path, double least_percent, const HotspotPage *page)
{
    const u64 length = path->end - path->start;
    StackTree *tree = hotspot_functions_new(page->profile);
    StepListing listing = {.path = path,
                           .page = page,
                           .source = {.functions = tree, .on_path = path->on_path},
                           .least = (u64)((double)length * least_percent / 100)};
    if (page->output->format == TABLE_TEXT)
        write_heading(path, page->width, page->output->out);
    table_output_open_object(page->output, NULL);
    table_output_members(page->output, json_pack("{s:o,s:i,s:o}", "elapsed_ns", json_count(length),
                                                 "last_tid", path->last->tid, "time_ns",
                                                 activities_to_json(path->by_activity)));
    write_steps(&listing);

    g_autoptr(GPtrArray) tallies = g_ptr_array_new();
    FOR_EACH_POINTER(Tally, tally, page->profile->tallies)
        if (path->on_path[tally->number])
            g_ptr_array_add(tallies, tally);
    g_autoptr(GArray) hotspots = hotspots_new(&listing.source, tallies, BY_LINE);
    hotspots_sort_by_path(hotspots);
    guint count = 0;
    FOR_EACH(Hotspot, hotspot, hotspots)
        count += hotspot->on_path >= listing.least;
    hotspot_list_write(page, &(HotspotList){.title = "Where the path's time goes",
                                            .key = "hotspots",
                                            .hotspots = hotspots,
                                            .most = MIN(count, MOST_HOTSPOTS),
                                            .whole = length,
                                            .is_of_path = true});
    table_output_close_object(page->output);
    stack_tree_free(tree);
}
