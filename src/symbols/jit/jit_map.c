#include "symbols/jit/jit_map.h"

#include "base/ranges/range_overlay.h"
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

typedef struct JitLineIndex {
    GPtrArray *contents; /* the buffers that names point into */
    Overlay *lines;
    Arena arena;
    size_t read; /* bytes of the log */
    bool has_buffer, is_rewritten, is_in_rewrite, is_of_v8, is_unwatched;
    u32 bursts;
    u64 grew_after, grew_by, burst_after, earlier_burst_after;
} JitLineIndex;

JitMap *jit_map_new(void)
{
    JitMap *map = g_new(JitMap, 1);
    *map = (JitMap){.placements = ARRAY_OF(JitPlacement), .index = g_new0(JitLineIndex, 1)};
    map->index->contents = POINTERS_FREED_BY(g_bytes_unref);
    map->index->lines = overlay_new();
    return map;
}

void jit_map_free(JitMap *map)
{
    g_tree_unref(map->index->lines);
    arena_clear(&map->index->arena);
    g_ptr_array_unref(map->index->contents);
    g_free(map->index);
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
    JitLineIndex *index = map->index;
    const u64 start = symbol->start, end = start + symbol->size;
    u32 highest = 0;
    for (u64 address = start; address < end;) {
        const Patch patch = overlay_find(index->lines, address);
        const MapLine *covered = line_of(patch.top);
        const u64 until = MIN(patch.end, end);
        if (covered && !is_named_alike(&covered->symbol, symbol)) {
            map->has_reuse = true;
            place(map, window.after, address, until, JIT_UNPLACED);
        } else if (covered && covered->symbol.start == start && address == start && until == end) {
            return; /* a repeat of the same line */
        } else if (!covered && window.not_before) {
            place(map, 0, address, until, JIT_UNPLACED);
            place(map, window.not_before, address, until, 0);
        }
        highest = MAX(highest, covered ? covered->layer : 0);
        address = until;
    }
    const MapLine line = {
        .symbol = *symbol, .by = window.by, .layer = highest % (JIT_UNPLACED - 1) + 1};
    if (highest)
        place(map, window.by, start, end, line.layer);
    overlay_paint(index->lines, &index->arena, start, end,
                  arena_copy(&index->arena, &line, sizeof line));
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
static bool has_line_of_v8(Bytes text)
{
    static const char *const kinds[] = {" JS:~", " JS:*", " JS:^", " LazyCompile:"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (text.size && memmem(text.data, text.size, kinds[i], strlen(kinds[i])))
            return true;
    return false;
}

static bool has_steady_writer(const JitLineIndex *index)
{
    return (index->is_of_v8 || index->bursts >= BURSTS_OF_A_STEADY_WRITER) && !index->is_rewritten;
}

/* Infers from the log how the map is written. If the process has exited, returns when it was last
 * seen running; otherwise 0. */
static u64 classify_writer(JitLineIndex *index, Cursor entries)
{
    u64 grew_by = index->grew_by, exited_after = 0;
    for (MapLogEntry entry; map_log_next(&entries, &entry);) {
        index->has_buffer |= (entry.flags & MAP_LOG_MID_LINE) != 0;
        exited_after = entry.flags & MAP_LOG_EXITED ? entry.after : exited_after;
        index->is_unwatched |= (entry.flags & MAP_LOG_UNWATCHED) != 0;
        if (!is_growth(&entry))
            continue;
        index->is_of_v8 = index->is_of_v8 || has_line_of_v8(entry.text);
        index->is_rewritten |= grew_by && entry.flags & MAP_LOG_REWRITTEN;
        index->bursts += starts_burst(&entry, grew_by);
        grew_by = entry.by;
    }
    return exited_after;
}

/* Code is as new as its line only if the writer is prompt. Lines from a buffer, or written at exit,
 * may be as old as the previous write. Lines in a rewritten map may be as old as the previous
 * listing. */
static TimeWindow window_of(JitLineIndex *index, const MapLogEntry *entry, u64 exited_after)
{
    const bool is_first = !index->grew_by;
    if (starts_burst(entry, index->grew_by)) {
        index->is_in_rewrite = entry->flags & MAP_LOG_REWRITTEN;
        index->earlier_burst_after = index->burst_after;
        index->burst_after = entry->after;
    }
    const bool is_late =
        index->has_buffer || (exited_after && time_between(entry->by, exited_after) < USUAL_DELAY);
    const u64 after = index->is_in_rewrite  ? index->earlier_burst_after
                      : is_first || is_late ? index->grew_after
                                            : entry->after;
    const bool is_steady =
        index->bursts >= BURSTS_OF_A_STEADY_WRITER && !index->is_rewritten && !is_late;
    index->grew_after = entry->after;
    index->grew_by = entry->by;
    const bool is_prompt = index->is_of_v8 && !index->is_rewritten && !is_late;
    return (TimeWindow){.after = time_between(is_prompt ? 0 : USUAL_DELAY, after),
                        .by = entry->by,
                        .not_before = is_steady ? time_between(LONGEST_DELAY, after) : 0};
}

/* A line names only the code that was there when it was written. */
static void replace_code(JitMap *map, u64 start, u64 end, const MapLogEntry *entry)
{
    for (u64 address = start; address < end;) {
        const Patch patch = overlay_find(map->index->lines, address);
        const MapLine *line = line_of(patch.top);
        const u64 until = MIN(patch.end, end);
        if (line && line->by < entry->after) {
            place(map, entry->after, address, until, JIT_UNPLACED);
        } else if (!line || !beneath(patch.top, address)) {
            place(map, 0, address, until, JIT_UNPLACED);
            place(map, entry->by, address, until, 0);
        }
        map->has_reuse |= line != NULL;
        address = until;
    }
}

static void add_replacements(JitMap *map, const MapLogEntry *entry)
{
    if (has_steady_writer(map->index) && !map->index->has_buffer)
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
    JitLineIndex *index = map->index;
    const u64 exited_after = classify_writer(index, *entries);
    for (MapLogEntry entry; map_log_next(entries, &entry);) {
        if (is_growth(&entry))
            add_lines(map, entry.text, window_of(index, &entry, exited_after));
        if (entry.flags & MAP_LOG_REPLACED)
            add_replacements(map, &entry);
        /* The process died with lines in its buffer, and those could have replaced any address. */
        if (entry.flags & MAP_LOG_EXITED && entry.flags & MAP_LOG_MID_LINE && map->has_reuse)
            place(map, index->grew_after, 1, UINT64_MAX, JIT_UNPLACED);
    }
    map->is_uncertain = index->is_unwatched && !has_steady_writer(index);
}

void jit_map_read(JitMap *map, GBytes *content, bool uses_times)
{
    JitLineIndex *index = map->index;
    const Bytes all = bytes_view(content);
    Cursor entries;
    const bool is_log = map_log_open(&entries, all);
    if (!map->is_log) {
        g_ptr_array_add(index->contents, g_bytes_ref(content));
        index->read = map_log_magic().size;
        map->is_log = is_log;
        map->is_timed = is_log && uses_times;
    } else if (is_log && index->read < all.size) {
        const size_t size = all.size - index->read;
        entries = cursor_over(
            bytes_of(arena_copy(&index->arena, all.data + index->read, size), size), entries.swap);
    } else {
        return;
    }
    const u8 *start = entries.at;
    if (is_log)
        add_entries(map, &entries);
    else
        add_lines(map, all, (TimeWindow){0});
    index->read += (size_t)(entries.at - start);
}

void jit_map_forget(JitMap *map)
{
    g_tree_unref(map->index->lines);
    map->index->lines = overlay_new();
    map->bad_lines = 0;
    map->has_reuse = false;
}

bool jit_map_is_empty(const JitMap *map)
{
    return !g_tree_nnodes(map->index->lines);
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
    const Layer *top = map->is_pid_reused ? NULL : overlay_find(map->index->lines, address).top;
    const MapLine *line = jit_offset_has_layer(offset)
                              ? find_in_layer(top, address, jit_offset_layer(offset))
                              : find_first(top, address, map->is_timed && can_have_layers(address));
    return line ? (Symbol *)&line->symbol : NULL;
}

u64 jit_map_offset_since(const JitMap *map, u64 address, u64 since)
{
    const Layer *top = overlay_find(map->index->lines, address).top;
    if (!top || !beneath(top, address) || !can_have_layers(address))
        return address;
    for (const Layer *layer = top; layer; layer = beneath(layer, address)) {
        if (!is_named_alike(&line_of(top)->symbol, &line_of(layer)->symbol))
            return jit_offset_in_layer(address, JIT_UNPLACED);
        if (line_of(layer)->by <= since)
            break;
    }
    return jit_offset_in_layer(address, line_of(top)->layer);
}
