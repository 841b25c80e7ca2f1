#include "ui/json_text.h"

void json_text_time(GString *out, u64 ns, int decimals)
{
    u64 unit = 1;
    for (int i = 0; i < decimals; i++)
        unit *= 10;
    json_text_separate(out);
    text_unsigned(out, ns / unit, 0);
    text_char(out, '.');
    text_zero_padded(out, ns % unit, decimals);
}

static int append(const char *text, size_t size, void *out)
{
    text_bytes(out, text, size);
    return 0;
}

void json_text_value(GString *out, json_t *value)
{
    json_text_separate(out);
    json_dump_callback(value, append, out, JSON_ENCODE_ANY | JSON_COMPACT);
    json_decref(value);
}

void json_text_members(GString *out, json_t *object)
{
    json_text_separate(out);
    json_dump_callback(object, append, out, JSON_EMBED | JSON_COMPACT);
    json_decref(object);
}

json_t *json_untrusted(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}
