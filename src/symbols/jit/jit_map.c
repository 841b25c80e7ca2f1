#include "symbols/jit/jit_map.h"

#include "perfdata/jit/jit_map_log.h"
#include "perfdata/jit/jitdump.h"

/* A JVM notifies its agent of code a little after the code starts to run. */
#define USUAL_DELAY (20 * NS_PER_MS)
/* Even an unbuffered writer may write only periodically. */
#define LONGEST_DELAY NS_PER_SECOND
/* Writes that are closer together than this may be parts of one listing. */
#define BURST_GAP (100 * NS_PER_MS)

enum { BURSTS_OF_A_STEADY_WRITER = 3 };

typedef struct {
    Symbol symbol;
    u64 by;
    u32 layer; /* higher than that of every line that it covers */
} MapLine;

/* The code of some lines appeared at an unknown time from `after` to `by`. */
typedef struct {
    u64 after, by;
    u64 not_before; /* for a new address: any code there before this time is unlisted */
} TimeWindow;

JitMap *jit_map_new(void)
{
    JitMap *map = g_new(JitMap, 1);
    *map = (JitMap){.placements = ARRAY_OF(JitPlacement),
                    .lines = overlay_new(),
                    .contents = POINTERS_FREED_BY(g_bytes_unref)};
    return map;
}

void jit_map_free(JitMap *map)
{
    g_tree_unref(map->lines);
    arena_clear(&map->arena);
    g_ptr_array_unref(map->contents);
    g_array_unref(map->placements);
    g_free(map);
}

static void skip_blanks(Cursor *line)
{
    while (cursor_left(line) && g_ascii_isspace(*line->at))
        line->at++;
}

/* With or without "0x", and with the blanks after it. */
static bool parse_hex(Cursor *line, u64 *value)
{
    if (cursor_left(line) > 2 && g_ascii_strncasecmp((const char *)line->at, "0x", 2) == 0)
        line->at += 2;
    const u8 *start = line->at;
    for (*value = 0; cursor_left(line) && g_ascii_isxdigit(*line->at) && *value >> 60 == 0;)
        *value = *value << 4 | (u64)g_ascii_xdigit_value((char)cursor_u8(line));
    const u8 *end = line->at;
    skip_blanks(line);
    return end > start && line->at > end;
}

static const MapLine *line_of(const Layer *layer)
{
    return layer ? layer->item : NULL;
}

static const Layer *beneath(const Layer *layer, u64 address)
{
    return layer_find_beneath(layer, address).top;
}

static bool is_named_alike(const Symbol *a, const Symbol *b)
{
    return bytes_equal(a->raw_name, b->raw_name);
}

static bool can_have_layers(u64 address)
{
    return address < BIT(JIT_ADDRESS_BITS);
}

/* Layer 0 is the first code at the address. */
static void place(JitMap *map, u64 time, u64 start, u64 end, u32 layer)
{
    const JitPlacement placement = {.time = time,
                                    .address = start,
                                    .size = MIN(end, BIT(JIT_ADDRESS_BITS)) - start,
                                    .offset = layer ? jit_offset_in_layer(start, layer) : 0};
    if (map->is_timed && can_have_layers(start))
        g_array_append_val(map->placements, placement);
}

static void add_line(JitMap *map, const Symbol *symbol, TimeWindow window)
{
    const u64 start = symbol->start, end = start + symbol->size;
    u32 highest = 0;
    for (u64 address = start; address < end;) {
        const Patch patch = overlay_find(map->lines, address);
        const MapLine *covered = line_of(patch.top);
        const u64 until = MIN(patch.end, end);
        if (covered && !is_named_alike(&covered->symbol, symbol)) {
            map->has_reuse = true;
            place(map, window.after, address, until, JIT_AMBIGUOUS_LAYER);
        } else if (covered && covered->symbol.start == start && address == start && until == end) {
            return; /* a repeat of the same line */
        } else if (!covered && window.not_before) {
            place(map, 0, address, until, JIT_AMBIGUOUS_LAYER);
            place(map, window.not_before, address, until, 0);
        }
        highest = MAX(highest, covered ? covered->layer : 0);
        address = until;
    }
    const MapLine line = {
        .symbol = *symbol, .by = window.by, .layer = highest % (JIT_AMBIGUOUS_LAYER - 1) + 1};
    if (highest)
        place(map, window.by, start, end, line.layer);
    overlay_paint(map->lines, &map->arena, start, end, arena_copy(&map->arena, &line, sizeof line));
}

static void add_lines(JitMap *map, Bytes text, TimeWindow window)
{
    for (Cursor rest = cursor_over(text, false); cursor_left(&rest);) {
        Cursor line = cursor_over(cursor_line(&rest), false);
        skip_blanks(&line);
        while (cursor_left(&line) && g_ascii_isspace(line.end[-1]))
            line.end--;
        if (!cursor_left(&line))
            continue;
        Symbol symbol = {0};
        if (!parse_hex(&line, &symbol.start) || !parse_hex(&line, &symbol.size) ||
            cursor_left(&line) > JIT_LONGEST_NAME) {
            map->bad_lines++;
            continue;
        }
        symbol.raw_name = cursor_bytes(&line, cursor_left(&line));
        add_line(map, &symbol, window);
    }
}

static bool is_growth(const MapLogEntry *entry)
{
    return !(entry->flags & (MAP_LOG_STALE | MAP_LOG_REPLACED)) &&
           (entry->text.size || entry->flags & MAP_LOG_REWRITTEN);
}

static bool starts_burst(const MapLogEntry *entry, u64 grew_by)
{
    return !grew_by || entry->flags & MAP_LOG_REWRITTEN ||
           time_between(grew_by, entry->by) > BURST_GAP;
}

/* V8 writes a line before the code can run. Its names start with the kind of code. */
static bool has_v8_line(Bytes text)
{
    static const char *const kinds[] = {" JS:~", " JS:*", " JS:^", " LazyCompile:"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (text.size && memmem(text.data, text.size, kinds[i], strlen(kinds[i])))
            return true;
    return false;
}

static bool writer_is_steady(const JitMapWriter *writer)
{
    return (writer->is_v8 || writer->bursts >= BURSTS_OF_A_STEADY_WRITER) && !writer->is_rewritten;
}

/* Infers from the log how the map is written. If the process has exited, returns when it was last
 * seen running; otherwise 0. */
static u64 classify_writer(JitMapWriter *writer, Cursor entries)
{
    u64 grew_by = writer->grew_by, exited_after = 0;
    for (MapLogEntry entry; map_log_next(&entries, &entry);) {
        writer->has_buffer |= (entry.flags & MAP_LOG_MID_LINE) != 0;
        exited_after = entry.flags & MAP_LOG_EXITED ? entry.after : exited_after;
        writer->is_unwatched |= (entry.flags & MAP_LOG_UNWATCHED) != 0;
        if (!is_growth(&entry))
            continue;
        writer->is_v8 = writer->is_v8 || has_v8_line(entry.text);
        writer->is_rewritten |= grew_by && entry.flags & MAP_LOG_REWRITTEN;
        writer->bursts += starts_burst(&entry, grew_by);
        grew_by = entry.by;
    }
    return exited_after;
}

/* Code is as new as its line only if the writer is prompt. Lines from a buffer, or written at exit,
 * may be as old as the previous write. Lines in a rewritten map may be as old as the previous
 * listing. */
static TimeWindow window_of(JitMapWriter *writer, const MapLogEntry *entry, u64 exited_after)
{
    const bool is_first = !writer->grew_by;
    if (starts_burst(entry, writer->grew_by)) {
        writer->is_in_rewrite = entry->flags & MAP_LOG_REWRITTEN;
        writer->earlier_burst_after = writer->burst_after;
        writer->burst_after = entry->after;
    }
    const bool is_late =
        writer->has_buffer || (exited_after && time_between(entry->by, exited_after) < USUAL_DELAY);
    const u64 after = writer->is_in_rewrite ? writer->earlier_burst_after
                      : is_first || is_late ? writer->grew_after
                                            : entry->after;
    const bool is_steady =
        writer->bursts >= BURSTS_OF_A_STEADY_WRITER && !writer->is_rewritten && !is_late;
    writer->grew_after = entry->after;
    writer->grew_by = entry->by;
    const bool is_prompt = writer->is_v8 && !writer->is_rewritten && !is_late;
    return (TimeWindow){.after = time_between(is_prompt ? 0 : USUAL_DELAY, after),
                        .by = entry->by,
                        .not_before = is_steady ? time_between(LONGEST_DELAY, after) : 0};
}

/* A line names only the code that was there when it was written. */
static void replace_code(JitMap *map, u64 start, u64 end, const MapLogEntry *entry)
{
    for (u64 address = start; address < end;) {
        const Patch patch = overlay_find(map->lines, address);
        const MapLine *line = line_of(patch.top);
        const u64 until = MIN(patch.end, end);
        if (line && line->by < entry->after) {
            place(map, entry->after, address, until, JIT_AMBIGUOUS_LAYER);
        } else if (!line || !beneath(patch.top, address)) {
            place(map, 0, address, until, JIT_AMBIGUOUS_LAYER);
            place(map, entry->by, address, until, 0);
        }
        map->has_reuse |= line != NULL;
        address = until;
    }
}

static void add_replacements(JitMap *map, const MapLogEntry *entry)
{
    if (writer_is_steady(&map->writer) && !map->writer.has_buffer)
        return;
    for (Cursor rest = cursor_over(entry->text, false); cursor_left(&rest);) {
        Cursor line = cursor_over(cursor_line(&rest), false);
        u64 start, size;
        if (parse_hex(&line, &start) && parse_hex(&line, &size))
            replace_code(map, start, start + size, entry);
    }
}

static void add_entries(JitMap *map, Cursor *entries)
{
    JitMapWriter *writer = &map->writer;
    const u64 exited_after = classify_writer(writer, *entries);
    for (MapLogEntry entry; map_log_next(entries, &entry);) {
        if (is_growth(&entry))
            add_lines(map, entry.text, window_of(writer, &entry, exited_after));
        if (entry.flags & MAP_LOG_REPLACED)
            add_replacements(map, &entry);
        /* The process died with lines in its buffer, and those could have replaced any address. */
        if (entry.flags & MAP_LOG_EXITED && entry.flags & MAP_LOG_MID_LINE && map->has_reuse)
            place(map, writer->grew_after, 1, UINT64_MAX, JIT_AMBIGUOUS_LAYER);
        if (entry.flags & MAP_LOG_SUPERSEDED)
            place(map,
                  writer->has_buffer ? writer->grew_after : time_between(USUAL_DELAY, entry.after),
                  1, UINT64_MAX, JIT_AMBIGUOUS_LAYER);
    }
    map->is_uncertain = writer->is_unwatched && !writer_is_steady(writer);
}

void jit_map_read(JitMap *map, GBytes *content, bool uses_times)
{
    const Bytes all = bytes_view(content);
    Cursor entries;
    const bool is_log = map_log_open(&entries, all);
    if (!map->is_log) {
        g_ptr_array_add(map->contents, g_bytes_ref(content));
        map->read = map_log_magic().size;
        map->is_log = is_log;
        map->is_timed = is_log && uses_times;
    } else if (is_log && map->read < all.size) {
        const size_t size = all.size - map->read;
        entries = cursor_over(bytes_of(arena_copy(&map->arena, all.data + map->read, size), size),
                              entries.swap);
    } else {
        return;
    }
    const u8 *start = entries.at;
    if (is_log)
        add_entries(map, &entries);
    else
        add_lines(map, all, (TimeWindow){0});
    map->read += (size_t)(entries.at - start);
}

void jit_map_forget(JitMap *map)
{
    g_tree_unref(map->lines);
    map->lines = overlay_new();
    map->bad_lines = 0;
    map->has_reuse = false;
}

bool jit_map_is_empty(const JitMap *map)
{
    return !g_tree_nnodes(map->lines);
}

/* Layer numbers wrap around after very many reuses. A number that occurs twice names nothing. */
static const MapLine *find_in_layer(const Layer *top, u64 address, u32 number)
{
    const MapLine *found = NULL;
    for (const Layer *layer = top; layer; layer = beneath(layer, address)) {
        if (line_of(layer)->layer == number && found)
            return NULL;
        found = line_of(layer)->layer == number ? line_of(layer) : found;
    }
    return found;
}

static const MapLine *find_first(const Layer *top, u64 address, bool is_timed)
{
    const MapLine *first = line_of(top);
    for (const Layer *layer = top; layer; layer = beneath(layer, address)) {
        if (!is_timed && !is_named_alike(&first->symbol, &line_of(layer)->symbol))
            return NULL;
        first = line_of(layer);
    }
    return first;
}

Symbol *jit_map_find(const JitMap *map, u64 offset)
{
    const u64 address = jit_offset_address(offset);
    const Layer *top = map->is_pid_reused ? NULL : overlay_find(map->lines, address).top;
    const MapLine *line = jit_offset_has_layer(offset)
                              ? find_in_layer(top, address, jit_offset_layer(offset))
                              : find_first(top, address, map->is_timed && can_have_layers(address));
    return line ? (Symbol *)&line->symbol : NULL;
}

u64 jit_map_offset_since(const JitMap *map, u64 address, u64 since)
{
    const Layer *top = overlay_find(map->lines, address).top;
    if (!top || !beneath(top, address) || !can_have_layers(address))
        return address;
    for (const Layer *layer = top; layer; layer = beneath(layer, address)) {
        if (!is_named_alike(&line_of(top)->symbol, &line_of(layer)->symbol))
            return jit_offset_in_layer(address, JIT_AMBIGUOUS_LAYER);
        if (line_of(layer)->by <= since)
            break;
    }
    return jit_offset_in_layer(address, line_of(top)->layer);
}
