#include "binary/jit_map.h"

#include "base/cursor.h"
#include "base/overlay.h"
#include "format/jitdump.h"

struct JitMap {
    GBytes *text;
    Overlay *code;
    Arena arena;
};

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

JitMap *jit_map_parse(GBytes *text, unsigned *bad_lines)
{
    JitMap *map = g_new(JitMap, 1);
    *map = (JitMap){.text = g_bytes_ref(text), .code = overlay_new()};
    *bad_lines = 0;
    for (Cursor rest = cursor_over(bytes_view(text), false); cursor_left(&rest);) {
        Cursor line = cursor_over(cursor_line(&rest), false);
        skip_blanks(&line);
        while (cursor_left(&line) && g_ascii_isspace(line.end[-1]))
            line.end--;
        if (!cursor_left(&line))
            continue;
        Symbol symbol = {0};
        if (!parse_hex(&line, &symbol.start) || !parse_hex(&line, &symbol.size) ||
            cursor_left(&line) > JIT_LONGEST_NAME) {
            ++*bad_lines;
            continue;
        }
        symbol.raw_name = cursor_bytes(&line, cursor_left(&line));
        overlay_paint(map->code, &map->arena, symbol.start, symbol.start + symbol.size,
                      arena_copy(&map->arena, &symbol, sizeof symbol));
    }
    return map;
}

void jit_map_free(JitMap *map)
{
    g_tree_unref(map->code);
    arena_clear(&map->arena);
    g_bytes_unref(map->text);
    g_free(map);
}

Symbol *jit_map_find(const JitMap *map, u64 address)
{
    const Layer *top = overlay_find(map->code, address).top;
    return top ? (Symbol *)top->item : NULL;
}
