#include "ui/summary/user_locks_text.h"

#include "fields/place_text.h"
#include "profile/collect/own_frames.h"

#define LEAST_STACK_PERCENT 5.0
enum { MOST_STACKS = 3, MOST_FRAMES = 6, INDENT = 20 };

enum { TIME, PERCENT, WORDS, STACK, THREADS };

static const TableColumn columns[] = {
    [TIME] = {"", "time_ns", 9, COLUMN_DURATION},
    [PERCENT] = {"", "percent", 5, COLUMN_PERCENT},
    [WORDS] = {"", .gap = "  "},
    [STACK] = {NULL, "stack"},
    [THREADS] = {NULL, "waiting_threads"},
};

/* From `innermost` out, without the lock's own functions before it or start-up frames after. */
static GPtrArray *frames_from(const Profile *profile, u32 stack, const Place *innermost)
{
    g_autoptr(GPtrArray) outermost_first = stack_without_startup(profile, stack);
    GPtrArray *frames = g_ptr_array_new();
    for (guint i = outermost_first->len; i--;)
        if (frames->len || outermost_first->pdata[i] == innermost)
            g_ptr_array_add(frames, outermost_first->pdata[i]);
    return frames;
}

static void write_frame(const HotspotPage *page, const Place *place, GString *out)
{
    place_write_short(place, true, page->width - INDENT - 2, out);
}

static void write_stack(const HotspotPage *page, const UserLock *lock, const Hotspot *hotspot,
                        TablePrinter *printer)
{
    const SleepContext *sleep = profile_sleep(page->profile, hotspot->tally);
    const u32 stack = hotspot->key == BY_WAKER ? sleep_waker_stack(sleep) : hotspot->tally->stack;
    g_autoptr(GPtrArray) frames = frames_from(page->profile, stack, hotspot->place);
    printer_set_unsigned(printer, TIME, hotspot->weight.period);
    printer_set_real(printer, PERCENT, percent_of(hotspot->weight.period, lock->weight.period), 0);
    printer_set_unsigned(printer, THREADS, hotspot->thread_count);
    printer_set_json(printer, STACK, places_to_json(frames));
    if (frames->len)
        write_frame(page, frames->pdata[0], printer_compose(printer, WORDS));
    else if (sleep->waker_kind == WAKER_UNKNOWN)
        printer_set_text(printer, WORDS, "[unknown: record as root to have wake-ups]");
    else
        waker_write(sleep, NULL, printer_compose(printer, WORDS));
    printer_write_row(printer);
    for (guint i = 1; i < MIN(frames->len, MOST_FRAMES); i++) {
        g_autoptr(GString) frame = g_string_new(NULL);
        write_frame(page, frames->pdata[i], frame);
        table_output_text(page->output, "%*s< %s\n", INDENT + 1, "", frame->str);
    }
}

static void write_stacks(const HotspotPage *page, const HotspotSource *source, const UserLock *lock,
                         HotspotKey key)
{
    const bool is_of_holders = key == BY_WAKER;
    g_autoptr(GArray) hotspots = hotspots_new(source, lock->tallies, key);
    g_autoptr(TablePrinter) printer =
        printer_new(page->output,
                    &(TableStyle){.key = is_of_holders ? "holders" : "waiters", .indent = "    "});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    table_output_text(page->output,
                      is_of_holders ? "  Held by, as it was released\n" : "  Waited for at\n");
    printer_begin(printer);
    for (guint i = 0; i < hotspots->len; i++) {
        const Hotspot *hotspot = &g_array_index(hotspots, Hotspot, i);
        const double percent = percent_of(hotspot->weight.period, lock->weight.period);
        if (!i || page->output->format == TABLE_JSON ||
            (i < MOST_STACKS && percent >= LEAST_STACK_PERCENT))
            write_stack(page, lock, hotspot, printer);
    }
    printer_end(printer);
}

static void write_title(const HotspotPage *page, const UserLock *lock, GString *out)
{
    text_char(out, '\n');
    if (lock->name)
        function_name_write_short(lock->name, page->width / 2, out);
    else if (lock->address)
        g_string_append_printf(out, "The lock at 0x%" PRIx64, lock->address);
    else
        text_add(out, "Locks whose addresses were not recorded");
    text_duration_in_words(g_string_append(out, ": "), lock->weight.period);
    g_string_append_printf(out, " in %" PRIu64 " wait%s by %u thread%s\n", lock->weight.samples,
                           plural(lock->weight.samples), lock->thread_count,
                           plural(lock->thread_count));
    if (page->names_processes) {
        command_line_write_short(execution_command_line(lock->execution), page->width - 20,
                                 g_string_append(out, "  In "));
        g_string_append_printf(out, " (%d)\n", lock->pid);
    }
}

static void write_lock(const HotspotPage *page, const HotspotSource *source, const UserLock *lock)
{
    g_autofree char *address = g_strdup_printf("0x%" PRIx64, lock->address);
    if (page->output->format == TABLE_TEXT)
        write_title(page, lock, page->output->out);
    table_output_open_object(page->output, NULL);
    table_output_members(page->output,
                         json_pack("{s:o?,s:s?,s:i,s:o,s:o,s:o,s:o}", "name",
                                   lock->name ? json_untrusted(lock->name) : NULL, "address",
                                   lock->address ? address : NULL, "pid", lock->pid, "command",
                                   json_untrusted(execution_command_line(lock->execution)),
                                   "time_ns", json_count(lock->weight.period), "waits",
                                   json_count(lock->weight.samples), "waiting_threads",
                                   json_count(lock->thread_count)));
    write_stacks(page, source, lock, BY_LINE);
    write_stacks(page, source, lock, BY_WAKER);
    table_output_close_object(page->output);
}

void user_locks_write(const GArray *locks, double least_percent, const HotspotPage *page)
{
    TableOutput *output = page->output;
    StackTree *tree = hotspot_functions_new(page->profile);
    u64 whole = 0;
    FOR_EACH(UserLock, lock, locks)
        whole += lock->weight.period;
    g_autoptr(GString) time = g_string_new(NULL);
    text_duration_in_words(time, whole);
    if (locks->len)
        table_output_text(output, "Threads waited %s for %u lock%s\n", time->str, locks->len,
                          plural(locks->len));
    else
        table_output_text(output, "No thread is known to have slept for a lock\n");
    table_output_open_object(output, NULL);
    table_output_members(output, json_pack("{s:o}", "time_ns", json_count(whole)));
    table_output_open_array(output, "locks");
    guint shown = 0;
    FOR_EACH(UserLock, lock, locks) {
        if (shown && percent_of(lock->weight.period, whole) < least_percent)
            break;
        write_lock(page, &(HotspotSource){.functions = tree}, lock);
        shown++;
    }
    table_output_close_array(output);
    table_output_close_object(output);
    if (shown < locks->len)
        table_output_text(output,
                          "\nNot listed: %u with less waiting (--percent-limit 0 lists them)\n",
                          locks->len - shown);
    stack_tree_free(tree);
}
