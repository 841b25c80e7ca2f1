#include "commands/script/text/line_start.h"

#include "commands/script/text/script_output.h"
#include "fields/place_text.h"
#include "ui/recording/sample_text.h"

#include <time.h>

enum { COMM_WIDTH = 16, SHORT_COMM_WIDTH = 8, ID_WIDTH = 5 };

/* The kernel's bits of a tracepoint's common_flags. */
enum {
    IRQS_OFF = 0x01,
    NEED_RESCHED = 0x04,
    HARD_IRQ = 0x08,
    SOFT_IRQ = 0x10,
    PREEMPT_RESCHED = 0x20,
    IN_NMI = 0x40,
    BOTTOM_HALVES_OFF = 0x80,
};

/* Tools that fold stacks would take a line that starts with a space for a frame, and one that
 * starts with # for a comment. */
static void escape_first_character(GString *out, size_t start)
{
    const char first = out->str[start];
    if (first == ' ' || first == '#')
        g_string_insert(g_string_erase(out, (gssize)start, 1), (gssize)start,
                        first == ' ' ? "\\x20" : "\\x23");
}

static void write_thread(const Worker *worker, ScriptParts shown, bool pads_comm, GString *out)
{
    const int comm_width = shown & SHOW_LATENCY ? SHORT_COMM_WIDTH : COMM_WIDTH;
    const Sample *sample = &worker->sample;
    if (shown & SHOW_COMM) {
        size_t start = out->len;
        const char *comm = worker->stacks.thread.comm;
        comm_write(pads_comm || (comm && *comm) ? comm : NULL, sample->tid, out);
        if (!pads_comm)
            escape_first_character(out, start);
        if (shown & SHOW_LATENCY && g_utf8_strlen(out->str + start, -1) > comm_width)
            g_string_truncate(
                out, (size_t)(g_utf8_offset_to_pointer(out->str + start, comm_width) - out->str));
        text_align(out, start, pads_comm ? comm_width : 0);
        text_char(out, ' ');
    }
    if (shown & SHOW_PID) {
        text_signed(out, sample->pid, ID_WIDTH);
        text_char(out, shown & SHOW_TID ? '/' : ' ');
    }
    if (shown & SHOW_TID) {
        text_signed(out, sample->tid, shown & SHOW_PID ? -ID_WIDTH : ID_WIDTH);
        text_char(out, ' ');
    }
}

static void write_recent_thread(LineStarts *starts, const Worker *worker, const EventLayout *layout,
                                GString *out)
{
    const Sample *sample = &worker->sample;
    const char *comm = worker->stacks.thread.comm;
    ThreadText *recent = &starts->threads[(u32)sample->tid % RECENT_THREADS];
    const u32 shown = layout->shown & (SHOW_COMM | SHOW_PID | SHOW_TID);
    /* Tools that fold stacks tell a sample's first line by its not being indented. */
    const bool pads_comm = !layout->shows_stack;
    if (recent->shown == shown && recent->pads_comm == pads_comm && recent->comm == comm &&
        recent->pid == sample->pid && recent->tid == sample->tid)
        return text_short_bytes(out, recent->text, recent->size);
    const size_t start = out->len;
    write_thread(worker, layout->shown, pads_comm, out);
    if (out->len - start > SHORT_TEXT)
        return;
    *recent = (ThreadText){.comm = comm,
                           .shown = shown,
                           .pads_comm = pads_comm,
                           .pid = sample->pid,
                           .tid = sample->tid,
                           .size = (u8)(out->len - start)};
    memcpy(recent->text, out->str + start, recent->size);
}

/* Of four letters, the one for neither bit, the first, the second or both. */
static char letter_for(const char *letters, u64 flags, u64 first, u64 second)
{
    return letters[!!(flags & first) + 2 * !!(flags & second)];
}

/* The five columns of ftrace's latency format. Only a tracepoint records them. */
static void write_latency_flags(const Worker *worker, GString *out)
{
    const Tracepoint *tracepoint =
        session_tracepoint(worker->session, worker->current->event->index);
    const Bytes raw = worker->sample.raw;
    if (!tracepoint || worker->current->record.type != PERF_RECORD_SAMPLE)
        return text_add(out, "      ");
    const TraceField fields[] = {tracepoint_field(tracepoint, "common_flags"),
                                 tracepoint_field(tracepoint, "common_preempt_count")};
    const u64 flags = trace_field_number(&fields[0], raw),
              depths = trace_field_number(&fields[1], raw);
    text_char(out, letter_for(".dbD", flags, IRQS_OFF, BOTTOM_HALVES_OFF));
    text_char(out, letter_for(".npN", flags, NEED_RESCHED, PREEMPT_RESCHED));
    text_char(out, letter_for(flags & IN_NMI ? "zZzZ" : ".hsH", flags, HARD_IRQ, SOFT_IRQ));
    text_char(out, ".123456789abcdef"[depths & 0xf]);
    text_char(out, ".123456789abcdef"[depths >> 4 & 0xf]);
    text_char(out, ' ');
}

static void write_time_of_day(const Worker *worker, bool nanoseconds, GString *out)
{
    ClockData clock;
    header_clock_data(worker->session->header, &clock);
    const u64 time = clock.time_of_day + (worker->sample.time - clock.reading);
    const u64 fraction = time % NS_PER_SECOND;
    struct tm local = {0};
    char day[sizeof "2000-01-01 00:00:00."] = "";
    if (localtime_r(&(time_t){(time_t)(time / NS_PER_SECOND)}, &local))
        strftime(day, sizeof day, "%F %T.", &local);
    text_add(out, day);
    text_zero_padded(out, nanoseconds ? fraction : fraction / 1000, nanoseconds ? 9 : 6);
    text_char(out, ' ');
}

void line_start_write(LineStarts *starts, Worker *worker, const EventLayout *event)
{
    const ScriptLayout *layout = starts->layout;
    const ScriptParts shown = event->shown;
    GString *out = &worker->out;
    write_recent_thread(starts, worker, event, out);
    if (shown & SHOW_LATENCY) {
        if (shown & SHOW_CPU)
            g_string_append_printf(out, "%3d ", MAX(worker->sample.cpu, 0));
        write_latency_flags(worker, out);
    } else if (shown & SHOW_CPU) {
        text_char(out, '[');
        text_zero_padded(out, (u64)MAX(worker->sample.cpu, 0), 3);
        text_add(out, "] ");
    }
    if (shown & SHOW_MISC) {
        size_t start = out->len;
        misc_text_write(&worker->current->record, out);
        text_align(out, start, -6);
    }
    if (shown & SHOW_TOD)
        write_time_of_day(worker, layout->nanoseconds, out);
    if (!(shown & SHOW_TIME))
        return;
    if (layout->times_from_start || layout->times_from_previous)
        ARRAY_ADD(TextMark, starts->marks, .at = out->len, .kind = MARK_TIME,
                  .value = worker->sample.time);
    else
        text_time(out, worker->sample.time, TIME_WIDTH, layout->nanoseconds);
    text_add(out, ": ");
}
