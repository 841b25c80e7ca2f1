#include "events/tracepoint/signed_bits.h"

#define PREFIX "__signed_"

char *signed_bits_mark(u32 bits, u32 number)
{
    return g_strdup_printf(PREFIX "%u_bits_%u", bits, number);
}

bool signed_bits_apply(const char *name, GArray *fields)
{
    if (!fields->len || !g_str_has_prefix(name, PREFIX))
        return false;
    TraceField *last = &g_array_index(fields, TraceField, fields->len - 1);
    char *end;
    const u64 bits = g_ascii_strtoull(name + strlen(PREFIX), &end, 10);
    if (!g_str_has_prefix(end, "_bits_") || !trace_field_is_number(last) || !bits ||
        bits > 8 * (u64)last->size)
        return false;
    last->bits = (u8)bits;
    last->is_signed = true;
    last->is_address = false;
    return true;
}

bool signed_bits_are_in(const GArray *fields)
{
    FOR_EACH(TraceField, field, fields)
        if (field->bits)
            return true;
    return false;
}
