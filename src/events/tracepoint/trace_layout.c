#include "events/tracepoint/trace_layout.h"

#include "base/text.h"
#include "events/tracepoint/signed_bits.h"

enum { DECLARATION, OFFSET, SIZE, SIGNED, MOST_PARTS };

/* As in "size:4". */
static bool read_number(const char *part, const char *label, u32 *number)
{
    guint64 value = 0;
    part += strspn(part, " \t");
    const bool is_read =
        g_str_has_prefix(part, label) &&
        g_ascii_string_to_unsigned(part + strlen(label), 10, 0, G_MAXINT32, &value, NULL);
    *number = (u32)value;
    return is_read;
}

/* Reads "int pid", "char comm[16]" or "__data_loc char[] path". Cuts `text` to the type. */
static bool read_declaration(char *text, Arena *arena, TraceField *field)
{
    const bool has_brackets = strchr(text, '[');
    if (has_brackets && g_str_has_suffix(text, "]"))
        *strchr(text, '[') = '\0';
    char *name = text + strlen(g_strchomp(text));
    while (name > text && strchr(NAME_CHARACTERS, name[-1]))
        name--;
    field->name = arena_strdup(arena, name);
    *name = '\0';
    field->type = arena_strdup(arena, g_strchomp(text));
    field->is_relative = g_str_has_prefix(text, "__rel_loc");
    field->is_dynamic = field->is_relative || g_str_has_prefix(text, "__data_loc");
    field->is_array = has_brackets || field->is_dynamic;
    field->is_string =
        has_brackets && (strstr(text, "char") || strstr(text, "u8") || strstr(text, "s8"));
    field->is_text = has_brackets && strstr(text, "char") && !strstr(text, "unsigned");
    /* The kernel keeps addresses and flags in unsigned longs. */
    field->is_address = strchr(text, '*') || (strstr(text, "long") && !field->is_signed);
    return *field->name && *text;
}

/* A probe's arrays are declared as "u16 name[]" although they have a size, or as
 * "__data_loc char[][2] name". */
static void recognise_probe_array(bool has_no_count, TraceField *field)
{
    static const char *const types[] = {"u8 s8", "u16 s16", "u32 s32", "u64 s64"};
    for (unsigned i = 0; has_no_count && field->size && i < G_N_ELEMENTS(types); i++)
        if (text_list_has(types[i], " ", field->type))
            field->element_size = (u8)BIT(i);
    if (field->size && g_str_has_prefix(field->type, "__data_loc char[][")) {
        field->element_size = sizeof(u32);
        field->has_string_elements = true;
    }
    if (field->element_size)
        field->is_string = field->is_text = field->is_dynamic = false;
}

/* A probe's x32 is declared as u32, so only the print format tells them apart. */
static void mark_hexadecimal(const char *print_format, GArray *fields)
{
    FOR_EACH(TraceField, field, fields) {
        g_autofree char *label =
            g_strconcat(" ", field->name, field->element_size ? "={0x" : "=0x", NULL);
        field->is_address |= strstr(print_format, label) != NULL;
    }
}

/* "field:DECLARATION; offset:8; size:4; signed:1;", where old kernels lack the last. */
static bool read_field(const char *line, Arena *arena, TraceField *field)
{
    g_auto(GStrv) parts = g_strsplit(line, ";", MOST_PARTS + 1);
    u32 is_signed = 0;
    if (!g_str_has_prefix(line, "field") || !strchr(parts[DECLARATION], ':') ||
        g_strv_length(parts) < MOST_PARTS ||
        !read_number(parts[OFFSET], "offset:", &field->offset) ||
        !read_number(parts[SIZE], "size:", &field->size) ||
        (*parts[SIGNED] && !read_number(parts[SIGNED], "signed:", &is_signed)))
        return false;
    field->is_signed = is_signed;
    const bool has_no_count = g_str_has_suffix(parts[DECLARATION], "[]");
    if (!read_declaration(g_strchug(strchr(parts[DECLARATION], ':') + 1), arena, field))
        return false;
    recognise_probe_array(has_no_count, field);
    return true;
}

/* If `name` is a signed_bits_mark, makes the last of the fields signed, and returns true. */
static bool apply_signed_bits(const char *name, GArray *fields)
{
    if (!fields->len || !g_str_has_prefix(name, SIGNED_BITS_PREFIX))
        return false;
    TraceField *last = &g_array_index(fields, TraceField, fields->len - 1);
    char *end;
    const u64 bits = g_ascii_strtoull(name + strlen(SIGNED_BITS_PREFIX), &end, 10);
    if (!g_str_has_prefix(end, "_bits_") || !trace_field_is_number(last) || !bits ||
        bits > 8 * (u64)last->size)
        return false;
    last->bits = (u8)bits;
    last->is_signed = true;
    last->is_address = false;
    return true;
}

static bool is_plain(Bytes line)
{
    for (size_t i = 0; i < line.size; i++)
        if (!g_ascii_isprint(line.data[i]) && line.data[i] != '\t')
            return false;
    return true;
}

bool trace_layout_read(Bytes format, bool swap, Arena *arena, TraceFormatLayout *layout)
{
    static const char *const heading[] = {"name: ", "ID: ", "format:"};
    GArray *fields = layout->common;
    Cursor text = cursor_over(format, false);
    for (size_t number = 0; cursor_left(&text); number++) {
        const Bytes bytes = cursor_line(&text);
        g_autofree char *line = g_strstrip(g_strndup((const char *)bytes.data, bytes.size));
        TraceField field = {.swap = swap};
        if (g_str_has_prefix(line, "print fmt:")) {
            if (layout->has_probe_arrays)
                mark_hexadecimal(line, layout->own);
            return fields == layout->own;
        }
        if (!is_plain(bytes) ||
            (number < G_N_ELEMENTS(heading) && !g_str_has_prefix(line, heading[number])))
            return false;
        if (number == 0)
            layout->name = arena_strdup(arena, line + strlen(*heading));
        if (number < G_N_ELEMENTS(heading))
            continue;
        if (!*line)
            fields = layout->own;
        else if (!read_field(line, arena, &field))
            return false;
        else if (apply_signed_bits(field.name, fields))
            layout->has_signed_bits |= fields == layout->own;
        else
            g_array_append_val(fields, field);
        layout->has_probe_arrays |= field.element_size != 0;
    }
    return false;
}
