#include "events/tracepoint/tracepoint.h"

#include "base/intern.h"
#include "base/lock.h"
#include "base/text.h"
#include "events/tracepoint/format_check.h"
#include "events/tracepoint/trace_layout.h"

#include <traceevent/event-parse.h>

typedef struct {
    const TraceFormatText *source; /* NULL once it has been parsed */
    Tracepoint tracepoint;
} FormatSlot;

struct TraceFormats {
    TracingData data;
    InternTable *slots; /* by id */
    Arena arena;
    KernelNamer *namer;
    void *namer_context;

    pthread_mutex_t lock; /* guards the members below, which are libtraceevent's */
    struct tep_handle *tep;
    struct trace_seq text;
    u8 *padded_raw;
};

#if !HAS_TEP_LOG_LEVEL
/* Before 1.3, libtraceevent complains through this function, for programs to replace. */
void warning(const char *format, ...);
void warning(G_GNUC_UNUSED const char *format, ...)
{
}
#endif

static char *name_kernel_address(void *context, unsigned long long *address, char **module)
{
    TraceFormats *formats = context;
    u64 start = *address;
    const char *name = formats->namer(formats->namer_context, *address, &start);
    *address = start;
    *module = NULL;
    return (char *)name;
}

static bool find_id(Bytes format, u64 *id)
{
    Cursor text = cursor_over(format, false);
    cursor_line(&text);
    Bytes second = cursor_line(&text);
    g_autofree char *line = g_strndup((const char *)second.data, second.size);
    if (!line || !g_str_has_prefix(line, "ID:"))
        return false;
    *id = g_ascii_strtoull(line + strlen("ID:"), NULL, 10);
    return true;
}

/* Lines of: 0xADDRESS : "text" */
static void register_strings(struct tep_handle *tep, Bytes list)
{
    for (Cursor text = cursor_over(list, false); cursor_left(&text);) {
        Bytes bytes = cursor_line(&text);
        g_autofree char *line = g_strndup((const char *)bytes.data, bytes.size);
        const char *quoted = strchr(line, '"');
        if (quoted && strlen(quoted) > strlen("\"x\"")) /* the library reads that far back */
            tep_register_print_string(tep, quoted, g_ascii_strtoull(line, NULL, 16));
    }
}

TraceFormats *trace_formats_new(Bytes tracing_data, KernelNamer *namer, void *context)
{
    TraceFormats *formats = g_new(TraceFormats, 1);
    *formats = (TraceFormats){
        .slots = intern_table_new(sizeof(FormatSlot)),
        .namer = namer,
        .namer_context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .tep = tep_alloc(),
    };
    tracing_data_read(tracing_data, &formats->data);
    FOR_EACH(TraceFormatText, format, formats->data.formats) {
        u64 id;
        if (format->text.size <= LONGEST_FORMAT && find_id(format->text, &id))
            ((FormatSlot *)intern(formats->slots, &id, sizeof id))->source = format;
    }
    trace_seq_init(&formats->text);
    if (!namer)
        return formats;
#if HAS_TEP_LOG_LEVEL
    tep_set_loglevel(TEP_LOG_NONE);
#endif
    tep_set_flag(formats->tep, TEP_NSEC_OUTPUT);
    tep_set_file_bigendian(formats->tep,
                           formats->data.big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    tep_set_local_bigendian(formats->tep, HOST_IS_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    tep_set_long_size(formats->tep, formats->data.long_size);
    tep_set_function_resolver(formats->tep, name_kernel_address, formats);
    register_strings(formats->tep, formats->data.print_strings);
    return formats;
}

void trace_formats_check_untrusted(TraceFormats *formats)
{
    if (formats->namer)
        format_check_mark_unsafe(formats->tep, formats->data.formats);
}

void trace_formats_free(TraceFormats *formats)
{
    FOR_EACH_POINTER(FormatSlot, slot, intern_values(formats->slots)) {
        g_free(slot->tracepoint.name);
        g_clear_pointer(&slot->tracepoint.fields, g_array_unref);
        g_clear_pointer(&slot->tracepoint.common_fields, g_array_unref);
        g_clear_pointer(&slot->tracepoint.guards, g_array_unref);
    }
    intern_table_free(formats->slots);
    g_array_unref(formats->data.formats);
    arena_clear(&formats->arena);
    trace_seq_destroy(&formats->text);
    tep_free(formats->tep);
    g_free(formats->padded_raw);
    g_free(formats);
}

u32 trace_formats_page_size(const TraceFormats *formats)
{
    return formats->data.page_size;
}

static void compile_printer(TraceFormats *formats, const TraceFormatText *source,
                            Tracepoint *tracepoint)
{
    g_autoptr(GString) text = format_for_library(formats->tep, source->text);
    tep_parse_format(formats->tep, &tracepoint->parsed, text->str, text->len, source->system);
    if (!tracepoint->parsed || tracepoint->parsed->flags & TEP_EVENT_FL_FAILED)
        return;
    const TraceCompiler compiler = {.event = tracepoint->parsed,
                                    .arena = &formats->arena,
                                    .swap = formats->data.big_endian != HOST_IS_BIG_ENDIAN,
                                    .long_size = formats->data.long_size};
    tracepoint->printer = trace_printer_compile(&compiler);
    tracepoint->guards = trace_guards_compile(&compiler);
}

static void parse(TraceFormats *formats, const TraceFormatText *source, Tracepoint *tracepoint)
{
    TraceFormatLayout layout = {.common = ARRAY_OF(TraceField), .own = ARRAY_OF(TraceField)};
    *tracepoint =
        (Tracepoint){.fields = layout.own, .common_fields = layout.common, .formats = formats};
    if (!trace_layout_read(source->text, formats->data.big_endian != HOST_IS_BIG_ENDIAN,
                           &formats->arena, &layout))
        return;
    tracepoint->name = g_strconcat(source->system, ":", layout.name, NULL);
    tracepoint->is_unsafe = source->is_unsafe;
    if (formats->namer && !layout.has_signed_bits && !layout.has_probe_arrays && !source->is_unsafe)
        compile_printer(formats, source, tracepoint);
}

const Tracepoint *trace_formats_find(TraceFormats *formats, u64 id)
{
    FormatSlot *slot = intern_find(formats->slots, &id, sizeof id);
    if (slot && slot->source)
        parse(formats, g_steal_pointer(&slot->source), &slot->tracepoint);
    return slot && slot->tracepoint.name ? &slot->tracepoint : NULL;
}

TraceField tracepoint_field(const Tracepoint *tracepoint, const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, "|", -1);
    for (char **name = each; *name; name++)
        FOR_EACH(TraceField, field, tracepoint->fields)
            if (str_equal(field->name, *name))
                return *field;
    FOR_EACH(TraceField, field, tracepoint->common_fields)
        if (str_equal(field->name, names))
            return *field;
    return (TraceField){.offset = G_MAXUINT32};
}

static void print_with_library(const Tracepoint *tracepoint, Bytes raw, GString *out)
{
    TraceFormats *formats = tracepoint->formats;
    LOCK_SCOPE(&formats->lock);
    /* The library trusts the 16-bit offsets and lengths in the data, so pad the data with zeros. */
    if (!formats->padded_raw)
        formats->padded_raw = g_malloc0(TRACE_DATA_SLACK);
    memcpy(formats->padded_raw, raw.data, raw.size);
    /* The library finds the format by the id in the data, which some writers leave wrong. */
    u16 id = (u16)tracepoint->parsed->id;
    id = formats->data.big_endian ? GUINT16_TO_BE(id) : GUINT16_TO_LE(id);
    memcpy(formats->padded_raw, &id, sizeof id);

    struct tep_record record = {.data = formats->padded_raw, .size = (int)raw.size};
    trace_seq_reset(&formats->text);
    tep_print_event(formats->tep, &formats->text, &record, "%s", TEP_PRINT_INFO);
    memset(formats->padded_raw, 0, raw.size);

    size_t size = formats->text.len;
    while (size && formats->text.buffer[size - 1] == '\n')
        size--;
    text_untrusted_bytes(out, formats->text.buffer, size);
}

static void print_fields(const Tracepoint *tracepoint, Bytes raw, GString *out)
{
    const char *separator = "";
    FOR_EACH(TraceField, field, tracepoint->fields) {
        text_add(out, separator);
        separator = " ";
        if (str_equal(field->name, "__probe_ip")) { /* as the kernel prints it */
            g_string_append_printf(out, "(%" PRIx64 ")", trace_field_number(field, raw));
            continue;
        }
        text_untrusted(out, field->name);
        text_char(out, '=');
        trace_field_print(field, raw, out);
    }
}

static bool fields_fit(const Tracepoint *tracepoint, Bytes raw)
{
    FOR_EACH(TraceField, field, tracepoint->fields)
        if (field->is_dynamic ? !trace_field_bytes(field, raw).data
                              : (u64)field->offset + field->size > raw.size)
            return false;
    return raw.size >= sizeof(u16);
}

void tracepoint_print(const Tracepoint *tracepoint, Bytes raw, GString *out)
{
    if (!fields_fit(tracepoint, raw))
        text_add(out, "[the data does not fit the tracepoint's format]");
    else if (tracepoint->printer)
        trace_printer_run(tracepoint->printer, raw, out);
    else if (tracepoint->guards && trace_guards_pass(tracepoint->guards, raw))
        print_with_library(tracepoint, raw, out);
    else
        print_fields(tracepoint, raw, out);
}

/* A copy of the data in which no string, such as a thread's name, can pass for "pid=1". */
static u8 *without_equals_signs(const Tracepoint *tracepoint, Bytes raw)
{
    u8 *copy = g_memdup2(raw.data, raw.size);
    FOR_EACH(TraceField, field, tracepoint->fields) {
        Bytes text = field->is_string ? trace_field_bytes(field, raw) : (Bytes){0};
        for (size_t i = 0; i < text.size; i++)
            if (text.data[i] == '=')
                copy[text.data + i - raw.data] = '_';
    }
    return copy;
}

void tracepoint_print_field(const Tracepoint *tracepoint, const TraceField *field, Bytes raw,
                            GString *out)
{
    g_autoptr(GString) whole = g_string_new(" ");
    g_autofree char *label = g_strconcat(" ", field->name, "=", NULL);
    g_autofree u8 *escaped = without_equals_signs(tracepoint, raw);
    if (!field->is_string)
        tracepoint_print(tracepoint, bytes_of(escaped, raw.size), whole);
    const char *found = strstr(whole->str, label);
    if (found)
        text_bytes(out, found + strlen(label), strcspn(found + strlen(label), " "));
    else
        trace_field_print(field, raw, out);
}
