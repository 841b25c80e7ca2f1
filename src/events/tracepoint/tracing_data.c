#include "events/tracepoint/tracing_data.h"

#include "base/file/file.h"
#include "events/spec.h"
#include "perfdata/pack.h"
#include "system/tracefs.h"

#define MAGIC "\027\010\104tracing"
#define LAYOUT_VERSION "0.6"

static Bytes read_sized(Cursor *cursor)
{
    return cursor_bytes(cursor, cursor_u64(cursor));
}

static void read_formats(Cursor *cursor, const char *system, GArray *formats)
{
    for (u32 count = cursor_u32(cursor); count && !cursor->overrun; count--) {
        TraceFormatText format = {.system = system, .text = read_sized(cursor)};
        if (format.text.size)
            g_array_append_val(formats, format);
    }
}

void tracing_data_read(Bytes bytes, TracingData *data)
{
    *data = (TracingData){.formats = ARRAY_OF(TraceFormatText)};
    Cursor cursor = cursor_over(bytes, false);
    if (!bytes_equal_string(cursor_bytes(&cursor, strlen(MAGIC)), MAGIC))
        return;
    cursor_string(&cursor); /* the version */
    data->big_endian = cursor_u8(&cursor);
    data->long_size = cursor_u8(&cursor) == 4 ? 4 : 8;
    cursor.swap = data->big_endian != HOST_IS_BIG_ENDIAN;
    data->page_size = cursor_u32(&cursor);
    for (int i = 0; i < 2; i++) { /* two descriptions of ftrace's own ring */
        cursor_string(&cursor);
        read_sized(&cursor);
    }
    read_formats(&cursor, "ftrace", data->formats);
    for (u32 systems = cursor_u32(&cursor); systems && !cursor.overrun; systems--)
        read_formats(&cursor, cursor_string(&cursor), data->formats);
    cursor_skip(&cursor, cursor_u32(&cursor)); /* kallsyms, long since left empty */
    data->print_strings = cursor_bytes(&cursor, cursor_u32(&cursor));
}

static void pack_text(GByteArray *out, const char *text)
{
    pack_bytes(out, text, strlen(text) + 1);
}

/* Frees `content`, which is NULL for a file that could not be read. */
static void pack_file(GByteArray *out, GBytes *content, size_t length_size)
{
    Bytes bytes = bytes_view(content);
    if (length_size == sizeof(u32))
        pack_u32(out, (u32)bytes.size);
    else
        pack_u64(out, bytes.size);
    pack_bytes(out, bytes.data, bytes.size);
    g_bytes_unref(content);
}

GBytes *tracing_data_collect(const GPtrArray *specs, int tracefs)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH_POINTER(EventSpec, spec, specs)
        if (spec->tracepoint && !g_ptr_array_find(names, spec->tracepoint, NULL))
            g_ptr_array_add(names, (char *)spec->tracepoint);
    if (!names->len)
        return NULL;

    GByteArray *out = g_byte_array_new();
    pack_text(out, MAGIC LAYOUT_VERSION);
    pack_bytes(out, (const u8[]){HOST_IS_BIG_ENDIAN, sizeof(long)}, 2);
    pack_u32(out, (u32)getpagesize());
    pack_text(out, "header_page");
    pack_file(out, file_read_at(tracefs, "events/header_page"), sizeof(u64));
    pack_text(out, "header_event");
    pack_file(out, file_read_at(tracefs, "events/header_event"), sizeof(u64));
    pack_u32(out, 0); /* ftrace's own events */
    pack_u32(out, names->len);
    FOR_EACH_POINTER(char, name, names) { /* a system may be listed more than once */
        g_autofree char *system = g_strndup(name, strcspn(name, ":"));
        pack_text(out, system);
        pack_u32(out, 1);
        pack_file(out, tracefs_read_event_file(tracefs, name, "format"), sizeof(u64));
    }
    pack_file(out, NULL, sizeof(u32)); /* kallsyms */
    pack_file(out, file_read_at(tracefs, "printk_formats"), sizeof(u32));
    pack_file(out, NULL, sizeof(u64)); /* saved_cmdlines, which would disclose other processes */
    return g_byte_array_free_to_bytes(out);
}
