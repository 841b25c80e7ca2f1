#include "ui/recording/synthesized_text.h"

#include "base/text.h"

enum { FLAGS_WIDTH = 21, SYNTH_WIDTH = 34 };

/* NULL for a combination that has no name. */
static const char *branch_name(u32 flags)
{
    static const struct {
        u32 flags;
        const char *name;
    } names[] = {
        {0, "jmp"},
        {IP_CALL, "call"},
        {IP_RETURN, "return"},
        {IP_CONDITIONAL, "jcc"},
        {IP_CALL | IP_INTERRUPT, "int"},
        {IP_RETURN | IP_INTERRUPT, "iret"},
        {IP_CALL | IP_SYSTEM, "syscall"},
        {IP_RETURN | IP_SYSTEM, "sysret"},
        {IP_ASYNC, "async"},
        {IP_CALL | IP_ASYNC | IP_INTERRUPT, "hw int"},
        {IP_ABORT, "tx abrt"},
        {IP_TRACE_BEGIN, "tr strt"},
        {IP_TRACE_END, "tr end"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (flags == (IP_BRANCH | names[i].flags))
            return names[i].name;
    return NULL;
}

void ip_flags_text_write(u32 flags, GString *out)
{
    const u32 own = flags & ~IP_IN_TRANSACTION;
    const char *name = branch_name(own), *ending = name ? NULL : branch_name(own & ~IP_TRACE_END);
    text_add(out, "  ");
    const size_t start = out->len;
    text_add(out, ending ? "tr end  " : "");
    text_add(out, name ?: ending ?: "");
    for (unsigned bit = 0; !name && !ending && IP_FLAG_LETTERS[bit]; bit++)
        text_repeat(out, IP_FLAG_LETTERS[bit], flags >> bit & 1);
    if (flags != own && (name || ending)) {
        text_align(out, start, -(FLAGS_WIDTH - (int)strlen("(x)")));
        text_add(out, "(x)");
    }
    text_align(out, start, -FLAGS_WIDTH);
    text_char(out, ' ');
}

void synth_text_write(u64 kind, Cursor raw, GString *out)
{
    const size_t start = out->len;
    const u32 detail = cursor_u32(&raw), ratio = detail & 0xff, nominal = detail >> 16 & 0xff;
    const u64 payload = cursor_u64(&raw);
    const u32 low = (u32)payload;
    if (kind == SYNTH_PTWRITE)
        g_string_append_printf(out, " IP: %u payload: %#" PRIx64 " ", detail & 1, payload);
    else if (kind == SYNTH_MWAIT)
        g_string_append_printf(out, " hints: %#x extensions: %#x ", low & 0xff,
                               (u32)(payload >> 32 & 3));
    else if (kind == SYNTH_PWRE)
        g_string_append_printf(out, " hw: %u cstate: %u sub-cstate: %u ", low >> 7 & 1,
                               low >> 12 & 15, low >> 8 & 15);
    else if (kind == SYNTH_EXSTOP)
        g_string_append_printf(out, " IP: %u ", detail & 1);
    else if (kind == SYNTH_PWRX)
        g_string_append_printf(out, " deepest cstate: %u last cstate: %u wake reason: %#x ",
                               low & 15, low >> 4 & 15, low >> 8 & 15);
    else if (kind == SYNTH_CBR)
        g_string_append_printf(out, " cbr: %2u freq: %4u MHz ", ratio, (low + 500) / 1000);
    else if (kind == SYNTH_PSB)
        g_string_append_printf(out, " psb offs: %#" PRIx64, payload);
    if (kind == SYNTH_CBR && nominal)
        g_string_append_printf(out, "(%3u%%) ", (100 * ratio + nominal / 2) / nominal);
    text_align(out, start, -SYNTH_WIDTH);
}

void trace_error_text_write(const Record *record, GString *out)
{
    const TraceErrorBody error = trace_error_decode(record);
    g_string_append_printf(out, " instruction trace error type %u time ", error.type);
    if (error.time)
        text_time(out, error.time, 0, true);
    else
        text_char(out, '0');
    g_string_append_printf(out, " cpu %d pid %d tid %d ip %#" PRIx64 " code %u: ", error.cpu,
                           error.pid, error.tid, error.ip, error.code);
    text_untrusted_field(out, error.message, sizeof error.message);
    text_char(out, '\n');
}
