#include "ui/table/table_output.h"

void table_output_text(TableOutput *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (output->format == TABLE_TEXT)
        g_string_append_vprintf(output->out, format, arguments);
    va_end(arguments);
}

static void start_line(TableOutput *output)
{
    if (output->json_style == JSON_STYLE_ONE_LINE)
        return;
    text_char(output->out, '\n');
    text_repeat(output->out, ' ', output->json_style == JSON_STYLE_INDENTED ? output->depth : 0);
}

void table_output_key(TableOutput *output, const char *key)
{
    static const char *const colons[] = {[JSON_STYLE_INDENTED] = ": ",
                                         [JSON_STYLE_COMPACT] = ":",
                                         [JSON_STYLE_ONE_LINE] = ":",
                                         [JSON_STYLE_LINES] = " : "};
    if (output->needs_comma)
        text_add(output->out, output->json_style == JSON_STYLE_LINES ? ", " : ",");
    output->needs_comma = true;
    if (output->depth && (output->json_style == JSON_STYLE_INDENTED || !key))
        start_line(output);
    if (key) {
        table_output_string(output, key);
        text_add(output->out, colons[output->json_style]);
    }
}

void table_output_string(TableOutput *output, const char *untrusted)
{
    const char *end = untrusted;
    while (g_ascii_isprint(*end) && *end != '"' && *end != '\\')
        end++;
    if (*end) {
        g_autofree char *printable = text_dup_printable(untrusted);
        json_auto_t *string = json_string_nocheck(printable);
        table_output_value(output, string);
        return;
    }
    text_char(output->out, '"');
    text_bytes(output->out, untrusted, (size_t)(end - untrusted));
    text_char(output->out, '"');
}

/* jansson indents as if its value were the whole document, and passes each newline by itself. */
static int append_indented(const char *text, size_t size, void *context)
{
    TableOutput *output = context;
    if (size == 1 && *text == '\n')
        start_line(output);
    else
        text_bytes(output->out, text, size);
    return 0;
}

void table_output_value(TableOutput *output, const json_t *value)
{
    const bool indents = output->format == TABLE_JSON && output->json_style == JSON_STYLE_INDENTED;
    json_dump_callback(value, append_indented, output,
                       JSON_ENCODE_ANY | JSON_REAL_PRECISION(output->keeps_all_digits ? 0 : 8) |
                           (indents ? JSON_INDENT(1) : JSON_COMPACT));
}

static void open_container(TableOutput *output, const char *key, char bracket)
{
    if (output->format != TABLE_JSON)
        return;
    table_output_key(output, key);
    text_char(output->out, bracket);
    output->depth++;
    output->needs_comma = false;
}

static void close_container(TableOutput *output, char bracket)
{
    if (output->format != TABLE_JSON)
        return;
    output->depth--;
    if (output->json_style == JSON_STYLE_INDENTED ? output->needs_comma : bracket == ']')
        start_line(output);
    text_char(output->out, bracket);
    output->needs_comma = output->depth > 0;
    if (!output->depth)
        text_char(output->out, '\n');
}

void table_output_open_object(TableOutput *output, const char *key)
{
    open_container(output, key, '{');
}

void table_output_close_object(TableOutput *output)
{
    close_container(output, '}');
}

void table_output_open_array(TableOutput *output, const char *key)
{
    open_container(output, key, '[');
}

void table_output_close_array(TableOutput *output)
{
    close_container(output, ']');
}

void table_output_members(TableOutput *output, json_t *object)
{
    for (void *at = json_object_iter(object); at && output->format == TABLE_JSON;
         at = json_object_iter_next(object, at)) {
        table_output_key(output, json_object_iter_key(at));
        table_output_value(output, json_object_iter_value(at));
    }
    json_decref(object);
}
