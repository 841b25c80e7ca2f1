#include "events/tracepoint/trace_field.h"

#include "base/text.h"

Bytes trace_field_bytes(const TraceField *field, Bytes raw)
{
    if (!field->size) /* a flexible array */
        return bytes_slice(raw, field->offset, raw.size - field->offset);
    Bytes bytes = bytes_slice(raw, field->offset, field->size);
    if (!field->is_dynamic)
        return bytes;
    if (bytes.size != sizeof(u32))
        return (Bytes){0};
    u32 place = load_u32(bytes.data, field->swap);
    u64 base = field->is_relative ? (u64)field->offset + field->size : 0;
    return bytes_slice(raw, base + (place & 0xffff), place >> 16);
}

u64 trace_field_number(const TraceField *field, Bytes raw)
{
    Bytes bytes = bytes_slice(raw, field->offset, field->size);
    if (!bytes.size || !trace_field_is_number(field))
        return 0;
    u64 value = load_unsigned(bytes.data, bytes.size, field->swap);
    return field->is_signed ? sign_extend(value, field->bits ?: 8 * field->size) : value;
}

Bytes trace_field_text(const TraceField *field, Bytes raw)
{
    const Bytes bytes = trace_field_bytes(field, raw);
    return bytes.size ? bytes_of(bytes.data, strnlen((const char *)bytes.data, bytes.size))
                      : bytes_of_string("");
}

/* "{1,2}", as the kernel prints it. */
static void print_elements(const TraceField *array, Bytes raw, GString *out)
{
    TraceField element = {.size = array->element_size,
                          .swap = array->swap,
                          .is_signed = array->is_signed,
                          .is_address = array->is_address};
    element.is_array = element.is_dynamic = element.is_string = array->has_string_elements;
    const size_t count = trace_field_bytes(array, raw).size / element.size;
    text_char(out, '{');
    for (u32 i = 0; i < count; i++) {
        element.offset = array->offset + i * element.size;
        text_add(out, i ? "," : "");
        trace_field_print(&element, raw, out);
    }
    text_char(out, '}');
}

void trace_field_print(const TraceField *field, Bytes raw, GString *out)
{
    if (field->element_size)
        return print_elements(field, raw, out);
    if (trace_field_is_number(field)) {
        u64 value = trace_field_number(field, raw);
        if (field->is_address) {
            text_add(out, "0x");
            text_hex(out, value, 0);
        } else if (field->is_signed) {
            text_signed(out, (i64)value, 0);
        } else {
            text_unsigned(out, value, 0);
        }
        return;
    }
    const Bytes bytes = trace_field_bytes(field, raw);
    if (field->is_string) {
        text_untrusted_field(out, (const char *)bytes.data ?: "", bytes.size);
        return;
    }
    text_add(out, "ARRAY[");
    for (size_t i = 0; i < bytes.size; i++)
        g_string_append_printf(out, i ? ", %02x" : "%02x", bytes.data[i]);
    text_char(out, ']');
}
