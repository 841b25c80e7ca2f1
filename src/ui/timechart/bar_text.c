#include "ui/timechart/bar_text.h"

#include "base/text.h"

const BarStyle bar_styles[BAR_KINDS] = {
    [BAR_RUNNING] = {"running", "#4f86d9"},
    [BAR_HIGHLIGHTED] = {"highlighted", "#d6249f"},
    [BAR_WAITING] = {"waiting for a CPU", "#e8b730"},
    [BAR_BLOCKED] = {"blocked", "#dd5145"},
    [BAR_UNRECORDED] = {"not recorded", "#c9ccd1"},
    [BAR_IDLE_STATE] = {"idle state", "#63b7af", FROM_BOTTOM},
    [BAR_FREQUENCY] = {"frequency", "#bb9ad8", FROM_BOTTOM},
    [BAR_IO + IO_READ] = {"read", "#4f86d9", ABOVE_MIDDLE},
    [BAR_IO + IO_WRITE] = {"write", "#ee8c3a", BELOW_MIDDLE},
    [BAR_IO + IO_SYNC] = {"sync", "#a5743f"},
    [BAR_IO + IO_RECEIVE] = {"receive", "#3fa568", ABOVE_MIDDLE},
    [BAR_IO + IO_SEND] = {"send", "#9d68c4", BELOW_MIDDLE},
    [BAR_IO + IO_POLL] = {"poll", "#aab8c6"},
    [BAR_FAILED] = {"failed", "#dd5145"},
};

void lane_write_label(const ChartLane *lane, GString *out)
{
    if (lane->comm)
        g_string_append_printf(out, "%s (%d)", lane->comm, lane->id);
    else
        g_string_append_printf(out, "CPU %d%s", lane->id,
                               lane->kind == LANE_IDLE_STATES ? " idle state"
                               : lane->kind == LANE_FREQUENCY ? " frequency"
                                                              : "");
}

void bar_write_value(const Bar *bar, GString *out)
{
    if (bar->kind == BAR_IDLE_STATE) {
        g_string_append_printf(out, "state %" PRIu64, bar->value);
    } else if (bar->kind == BAR_FREQUENCY) {
        g_string_append_printf(out, "%" PRIu64 " MHz", bar->value / 1000);
    } else if (bar->kind >= BAR_IO) {
        const char *error = bar->kind == BAR_FAILED ? strerrorname_np((int)bar->value) : NULL;
        if (error)
            g_string_append_printf(out, "%s, ", error);
        else if (bar->kind == BAR_FAILED)
            g_string_append_printf(out, "error %" PRIu64 ", ", bar->value);
        else if (bar->value)
            g_string_append_printf(out, "%" PRIu64 " byte%s, ", bar->value, plural(bar->value));
        g_string_append_printf(out, "%" PRIu64 " call%s, ", bar->calls, plural(bar->calls));
        text_duration_in_words(out, bar->in_calls);
    }
}

GPtrArray *timechart_notes(const Timechart *chart)
{
    GPtrArray *notes = POINTERS_FREED_BY(g_free);
    const guint omitted = chart->omitted_threads;
    if (omitted && !chart->options->processes->len)
        g_ptr_array_add(notes, g_strdup_printf("%u quieter thread%s no lane (see -n and -p).",
                                               omitted, omitted == 1 ? " has" : "s have"));
    return notes;
}
