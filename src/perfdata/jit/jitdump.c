#include "perfdata/jit/jitdump.h"

#include <elf.h>

/* V8 puts this in the header's padding. V8 also adds the size of an ELF header to each line's
 * address, as perf once put the code at that offset. */
#define V8_SIGNATURE 0xDEADBEEFU

enum {
    OVERWRITTEN_BY_FREE = 16,
    MOST_LINES = 1 << 20 /* of a function; and its inlined methods */
};

#define SAME_FILE "\xff"

bool jitdump_open(Jitdump *dump, Bytes bytes)
{
    const bool swap = bytes.size >= sizeof(u32) && load_u32(bytes.data, true) == JITDUMP_MAGIC;
    Cursor header = cursor_over(bytes, swap);
    const u32 magic = cursor_u32(&header);
    cursor_u32(&header); /* the version, which varies between writers though the layout does not */
    const u32 size = cursor_u32(&header);
    *dump = (Jitdump){.rest = cursor_over(bytes, swap), .machine = cursor_u32(&header)};
    if (cursor_u32(&header) == V8_SIGNATURE)
        dump->line_bias = dump->machine == EM_386 || dump->machine == EM_ARM ? sizeof(Elf32_Ehdr)
                                                                             : sizeof(Elf64_Ehdr);
    cursor_u32(&header); /* the pid */
    dump->opened_at = cursor_u64(&header);
    dump->has_own_clock = cursor_u64(&header) & JITDUMP_HAS_OWN_CLOCK;
    cursor_skip(&dump->rest, size);
    return magic == JITDUMP_MAGIC && size >= JITDUMP_HEADER_SIZE && !dump->rest.overrun;
}

static const char *read_name(Cursor *cursor)
{
    const char *name = cursor_string(cursor);
    if (strnlen(name, JIT_LONGEST_NAME + 1) <= JIT_LONGEST_NAME)
        return name;
    cursor_fail(cursor);
    return "";
}

static bool read_placement(Jitdump *dump, Cursor body, JitRecord *record)
{
    cursor_skip(&body, 2 * sizeof(u32) + sizeof(u64)); /* the thread, and the address once more */
    record->old_address = record->type == JITDUMP_MOVE ? cursor_u64(&body) : 0;
    record->address = cursor_u64(&body);
    record->size = cursor_u64(&body);
    record->number = cursor_u64(&body);
    if (record->type == JITDUMP_LOAD) {
        record->name = read_name(&body);
        /* Any padding is before the code, as perf reads it. */
        cursor_skip(&body, cursor_left(&body) - MIN(record->size, cursor_left(&body)));
        record->code = cursor_bytes(&body, record->size);
        if (dump->lines_address == record->address)
            record->lines = (JitLines){.entries = dump->lines,
                                       .base = record->address + dump->line_bias,
                                       .size = record->size,
                                       .v8_name = dump->line_bias ? record->name : NULL};
        dump->lines = (Cursor){0};
    }
    return !body.overrun && record->size <= UINT64_MAX - record->address;
}

static bool is_all_zeros(Cursor bytes)
{
    while (cursor_left(&bytes))
        if (cursor_u8(&bytes))
            return false;
    return true;
}

/* `body` is the part of the record that is in the file. */
static void read_cut_record(Jitdump *dump, u32 type, Cursor body)
{
    dump->is_cut = true;
    if (type == JITDUMP_LINES) {
        dump->cut_address = cursor_u64(&body);
    } else if (type == JITDUMP_LOAD) {
        cursor_skip(&body, 2 * sizeof(u32) + sizeof(u64));
        dump->cut_address = cursor_u64(&body);
        dump->cut_size = cursor_u64(&body);
    }
    if (!dump->cut_address && dump->lines.at)
        dump->cut_address = dump->lines_address;
}

bool jitdump_next(Jitdump *dump, JitRecord *record)
{
    while (cursor_left(&dump->rest) >= JITDUMP_RECORD_HEADER_SIZE) {
        const u32 type = cursor_u32(&dump->rest), size = cursor_u32(&dump->rest);
        *record = (JitRecord){.type = type, .time = cursor_u64(&dump->rest)};
        dump->latest = record->time;
        /* A writer that grows its file in steps leaves zeros at the end. */
        dump->is_damaged |= size && size < JITDUMP_RECORD_HEADER_SIZE;
        const Cursor left = dump->rest;
        Cursor body = cursor_split(&dump->rest, (u64)size - JITDUMP_RECORD_HEADER_SIZE);
        if (body.overrun) {
            if (size >= JITDUMP_RECORD_HEADER_SIZE)
                read_cut_record(dump, type, left);
            return false;
        }
        if (type == JITDUMP_LINES) {
            dump->lines_address = cursor_u64(&body);
            dump->lines = body;
        } else if (type == JITDUMP_LOAD || type == JITDUMP_MOVE) {
            if (read_placement(dump, body, record))
                return true;
            dump->is_damaged = true;
        }
    }
    if (!is_all_zeros(dump->rest)) /* it ends inside a record's header */
        read_cut_record(dump, JITDUMP_MOVE, (Cursor){0});
    return false;
}

/* From a name such as "JS:*main /src/app.js:12:3". */
static Bytes script_of(const char *name)
{
    const char *start = name ? strstr(name, " /") ?: strrchr(name, ' ') : NULL;
    const char *column = start ? strrchr(start, ':') : NULL;
    const char *line = column ? memrchr(start, ':', (size_t)(column - start)) : NULL;
    return line ? bytes_of((const u8 *)start + 1, (size_t)(line - start - 1)) : (Bytes){0};
}

/* Node 20 may write a script's name after freeing it, when malloc's free-list pointers, which
 * contain NULs, have overwritten its start. */
static Bytes read_file_name(Cursor *entries, Bytes script)
{
    const Bytes written =
        bytes_slice(bytes_of(entries->at, cursor_left(entries)), 0, script.size + 1);
    const size_t overwritten = MIN(script.size, OVERWRITTEN_BY_FREE);
    if (script.size < sizeof(u64) || !written.size || written.data[script.size] ||
        !memchr(written.data, 0, MIN(overwritten, sizeof(u64))) ||
        memcmp(written.data + overwritten, script.data + overwritten, script.size - overwritten) !=
            0)
        return bytes_of_string(read_name(entries));
    cursor_skip(entries, written.size);
    return script;
}

static GArray *read_entries(JitLines *lines)
{
    GArray *entries = ARRAY_OF(JitLine);
    const Bytes script = script_of(lines->v8_name);
    Bytes file = bytes_of_string("");
    for (u64 count = cursor_u64(&lines->entries); count && count <= MOST_LINES; count--) {
        JitLine entry = {.offset = cursor_u64(&lines->entries) - lines->base};
        entry.line = cursor_u32(&lines->entries);
        cursor_u32(&lines->entries); /* the column */
        const Bytes name = read_file_name(&lines->entries, script);
        entry.file = file = bytes_equal_string(name, SAME_FILE) ? file : name;
        /* After a corrupted name of another script, the later entries cannot be located. */
        if (lines->entries.overrun || (lines->v8_name && entry.offset > lines->size))
            return g_array_set_size(entries, 0);
        g_array_append_val(entries, entry);
    }
    return entries;
}

GArray *jit_lines_read(JitLines lines)
{
    return read_entries(&lines);
}

/* `rest` is what follows the entries. */
static void add_inlined_calls(Cursor rest, u32 entry, GArray *calls)
{
    if (!bytes_equal_string(cursor_bytes(&rest, strlen(JITDUMP_INLINES_MARK)),
                            JITDUMP_INLINES_MARK))
        return;
    g_autoptr(GArray) methods = ARRAY_OF(JitCall);
    for (u32 count = cursor_u32(&rest); count && count <= MOST_LINES && !rest.overrun; count--) {
        JitCall method = {.name = read_name(&rest)};
        method.file = bytes_of_string(read_name(&rest));
        g_array_append_val(methods, method);
    }
    for (u32 i = 0; i < entry; i++)
        cursor_skip(&rest, (u64)cursor_u32(&rest) * 2 * sizeof(u32));
    for (u32 depth = cursor_u32(&rest); depth && depth <= MOST_LINES; depth--) {
        const u32 method = cursor_u32(&rest), line = cursor_u32(&rest);
        if (rest.overrun || method >= methods->len) {
            g_array_set_size(calls, 0);
            return;
        }
        JitCall call = g_array_index(methods, JitCall, method);
        call.line = line;
        g_array_append_val(calls, call);
    }
}

GArray *jit_lines_find(JitLines lines, u64 offset)
{
    GArray *calls = ARRAY_OF(JitCall);
    g_autoptr(GArray) entries = read_entries(&lines);
    const JitLine *found = NULL;
    FOR_EACH(JitLine, entry, entries)
        if (entry->offset <= offset && (!found || entry->offset >= found->offset))
            found = entry;
    if (found)
        add_inlined_calls(lines.entries, (u32)(found - (JitLine *)entries->data), calls);
    if (found && !calls->len)
        ARRAY_ADD(JitCall, calls, .file = found->file, .line = found->line);
    return calls;
}
