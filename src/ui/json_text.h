/* Writes JSON that is too large to build as a tree. Each call writes a comma first, if one is
 * due. */
#pragma once

#include "base/text.h"

#include <jansson.h>

static inline void json_text_separate(GString *out)
{
    const int last = out->len ? out->str[out->len - 1] : '[';
    if (last != '[' && last != '{' && last != ':')
        text_char(out, ',');
}

/* The start of an array or object; or any other text that is JSON as it is. */
static inline void json_text_add(GString *out, const char *text)
{
    json_text_separate(out);
    text_add(out, text);
}

static inline void json_text_number(GString *out, i64 number)
{
    json_text_separate(out);
    text_signed(out, number, 0);
}

static inline void json_text_count(GString *out, u64 count)
{
    json_text_separate(out);
    text_unsigned(out, count, 0);
}

/* A string of two digits for each byte. */
static inline void json_text_hex(GString *out, Bytes bytes)
{
    json_text_add(out, "\"");
    char *digits = text_extend(out, 2 * bytes.size);
    for (size_t i = 0; i < 2 * bytes.size; i++)
        digits[i] = "0123456789abcdef"[bytes.data[i / 2] >> (i % 2 ? 0 : 4) & 15];
    text_char(out, '"');
}

/* `ns`, exactly, in units of ten to the power of `decimals` nanoseconds. */
void json_text_time(GString *out, u64 ns, int decimals);

/* Both free their argument. json_text_members writes an object without its braces. */
void json_text_value(GString *out, json_t *value);
void json_text_members(GString *out, json_t *object);

static inline json_t *json_count(u64 count)
{
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

/* A JSON string from any bytes. Invalid UTF-8 is replaced. */
json_t *json_untrusted(const char *text);

/* A member that is an array, with the statement that follows run for each of its items. */
#define JSON_COLUMN(out, key, index, count) \
    json_text_add(out, "\"" key "\":[");    \
    for (size_t index = 0; index < (count) || (text_char(out, ']'), false); index++)
