#include "commands/trace/text/field_text.h"

#include "base/text.h"
#include "commands/trace/text/call_text.h"

static bool is_bitmask(const TraceField *field)
{
    return field->is_dynamic &&
           (strstr(field->type, "cpumask") || strstr(field->type, "unsigned long[]"));
}

static bool bit_is_set(const TraceField *field, Bytes mask, size_t bit, u32 word_size)
{
    const size_t bits = 8 * (size_t)word_size;
    const Bytes word = bytes_slice(mask, bit / bits * word_size, word_size);
    return word.size && load_unsigned(word.data, word_size, field->swap) >> bit % bits & 1;
}

/* "0,2-5" */
static void write_bit_list(const TraceField *field, Bytes mask, u32 word_size, GString *out)
{
    const size_t start = out->len;
    for (size_t first = 0, end; first < 8 * mask.size; first = end + 1) {
        for (end = first; bit_is_set(field, mask, end, word_size);)
            end++;
        if (end > first)
            g_string_append_printf(out, out->len > start ? ",%zu" : "%zu", first);
        if (end > first + 1)
            g_string_append_printf(out, "-%zu", end - 1);
    }
    text_add(out, out->len > start ? "" : "none");
}

static void write_bits_in_hex(const TraceField *field, Bytes mask, u32 word_size, GString *out)
{
    text_add(out, "0x");
    const size_t start = out->len;
    for (size_t at = 2 * mask.size; at-- > 0;) {
        unsigned digit = 0;
        for (unsigned bit = 0; bit < 4; bit++)
            digit |= (unsigned)bit_is_set(field, mask, 4 * at + bit, word_size) << bit;
        if (digit || out->len > start)
            text_hex(out, digit, 0);
    }
    text_add(out, out->len > start ? "" : "0");
}

static const char *enumerator_of(const TraceField *field, Bytes raw, const TracepointStyle *style)
{
    return style->enums && g_str_has_prefix(field->type, "enum ") && trace_field_is_number(field)
               ? kernel_enums_name(style->enums, field->type + strlen("enum "),
                                   trace_field_number(field, raw))
               : NULL;
}

static bool is_left_out(const TraceField *field, Bytes raw, const LineLayout *layout)
{
    return g_str_has_prefix(field->name, "__probe_") || str_equal(field->name, "__syscall_nr") ||
           (trace_field_is_number(field) && !trace_field_number(field, raw) &&
            !layout_keeps_zeros(layout) && !g_str_has_prefix(field->type, "enum "));
}

/* NULL unless the tracepoint is one of syscalls:sys_enter_*. */
static const Syscall *entered_call(const Tracepoint *tracepoint, Bytes raw,
                                   const TracepointStyle *style)
{
    const TraceField *first = (const TraceField *)tracepoint->fields->data;
    return tracepoint->fields->len && str_equal(first->name, "__syscall_nr") &&
                   g_str_has_prefix(tracepoint->name, "syscalls:sys_enter_")
               ? syscall_table_find(style->syscalls, (u32)trace_field_number(first, raw))
               : NULL;
}

/* The format gives every argument as an unsigned word, so that AT_FDCWD would be 4294967196. */
static bool write_as_argument(const Syscall *syscall, const TraceField *field, Bytes raw,
                              const LineLayout *layout, GString *out)
{
    for (u32 i = 0; syscall && trace_field_is_number(field) && i < syscall->parameter_count; i++) {
        if (!str_equal(syscall->parameters[i].name, field->name))
            continue;
        Call call = {.syscall = syscall};
        call.arguments[i] = trace_field_number(field, raw);
        call_write_argument(&call, i, layout, out);
        return true;
    }
    return false;
}

void fields_write(const Tracepoint *tracepoint, Bytes raw, const TracepointStyle *style,
                  GString *out)
{
    const LineLayout *layout = style->layout;
    const Syscall *syscall = entered_call(tracepoint, raw, style);
    const size_t start = out->len;
    FOR_EACH(TraceField, field, tracepoint->fields) {
        if (is_left_out(field, raw, layout))
            continue;
        text_add(out, out->len > start ? ", " : "");
        if (layout->shows_names) {
            text_untrusted(out, field->name);
            text_add(out, ": ");
        }
        const char *enumerator = enumerator_of(field, raw, style);
        if (enumerator)
            text_untrusted(out, enumerator);
        else if (field->is_string)
            path_write_quoted(trace_field_text(field, raw), out);
        else if (is_bitmask(field))
            (layout->lists_bitmasks ? write_bit_list : write_bits_in_hex)(
                field, trace_field_bytes(field, raw), style->word_size, out);
        else if (!write_as_argument(syscall, field, raw, layout, out))
            trace_field_print(field, raw, out);
    }
}
