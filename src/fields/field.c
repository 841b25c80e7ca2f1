#include "fields/field.h"

#include "base/error.h"
#include "base/text.h"

static bool has_use(const Field *field, FieldUse use)
{
    return use == FIELD_IN_REPORT
               ? field->header != NULL
               : field_is_number(field) || (use == FIELD_IN_SCRIPT && field->part);
}

static const char *name_for(const Field *field, FieldUse use)
{
    return use == FIELD_IN_SCRIPT && field->script_name ? field->script_name : field->name;
}

/* As in perf, any start of a key's name will do: "sym" is "symbol". Plain keys need their whole
 * names, so that a new one never changes what an abbreviation means. */
static const Field *find_key(const char *name)
{
    const Field *abbreviated = NULL;
    FOR_EACH_FIELD(field) {
        if (!field->header)
            continue;
        if (g_ascii_strcasecmp(field->name, name) == 0)
            return field;
        if (!abbreviated && *name && !field_is_plain_key(field) &&
            g_ascii_strncasecmp(field->name, name, strlen(name)) == 0)
            abbreviated = field;
    }
    /* "over" is "overhead", which follows "overhead_children"; and so for "latency". */
    const bool is_of_children = abbreviated && g_str_has_suffix(abbreviated->name, "_children");
    return is_of_children && !strchr(name, '_') ? abbreviated + 1 : abbreviated;
}

const Field *field_find(const char *name, FieldUse use)
{
    if (use == FIELD_IN_REPORT)
        return find_key(name);
    FOR_EACH_FIELD(field)
        if (has_use(field, use) && str_equal(name_for(field, use), name))
            return field;
    return NULL;
}

char *field_names(FieldUse use)
{
    GString *names = g_string_new(NULL);
    FOR_EACH_FIELD(field)
        if (has_use(field, use))
            g_string_append_printf(names, names->len ? ", %s" : "%s", name_for(field, use));
    return g_string_free(names, false);
}

const Field *field_require(const char *name, FieldUse use, GError **error)
{
    const Field *field = field_find(name, use);
    g_autofree char *known = field ? NULL : field_names(use);
    return field
               ?: fail_null(error, ERROR_INVALID, "unknown field '%s'. The fields are %s", name,
                            known);
}

const Field *field_require_recorded(const char *name, const GPtrArray *events, GError **error)
{
    const Field *field = field_require(name, FIELD_AS_NUMBER, error);
    if (!field)
        return NULL;
    FOR_EACH_POINTER(Event, event, events)
        if (field_is_recorded(field, &event->attr))
            return field;
    return fail_null(error, ERROR_UNSUPPORTED, "the samples of this recording have no '%s'", name);
}

Needs field_value_bit(const Field *number)
{
    Needs bit = field_is_number(number) ? NEEDS_FIRST_PLAIN_KEY : 0;
    for (const Field *earlier = field_registry; earlier < number; earlier++)
        bit <<= field_is_number(earlier);
    return bit;
}

u64 field_value(const Field *key, const FieldInput *input)
{
    const SampleContext *context = input->context;
    for (u16 i = 0; i < context->value_count; i++)
        if (context->values[i].key & key->needs)
            return context->values[i].value;
    return 0;
}

static i64 plain_key_value(const Field *field, const FieldInput *input)
{
    return (i64)field_value(field, input);
}

/* Hexadecimal has all its digits, so that the text sorts as the number does. */
FIELD_WRITER(write_plain_key)
{
    const u64 value = field_value(field, input);
    if (!field_is_recorded(field, &input->event->attr))
        text_add(out, "N/A");
    else if (field->format)
        field->format(value, out);
    else
        g_string_append_printf(out, field->is_hex ? "0x%016" PRIx64 : "%" PRId64, value);
}

static void write_nothing(G_GNUC_UNUSED const Field *field, G_GNUC_UNUSED const FieldInput *input,
                          G_GNUC_UNUSED const FieldStyle *style, G_GNUC_UNUSED GString *out)
{
}

Field field_as_key(const Field *field)
{
    Field key = *field;
    const Field *number = field->made_from ? field_find(field->made_from, FIELD_AS_NUMBER)
                          : field_is_plain_key(field) ? field
                                                      : NULL;
    if (number) {
        key.needs |= field_value_bit(number);
        key.sample_type = number->sample_type;
    }
    if (field->measure) {
        key.write = write_nothing;
        key.is_right_aligned = true;
    }
    if (!field_is_plain_key(field))
        return key;
    key.write = write_plain_key;
    key.number = field->is_hex || field->format ? NULL : plain_key_value;
    return key;
}
