#include "system/kallsyms.h"

#include <stdio.h>

static bool parse_line(const u8 *at, const u8 *end, KallsymsLine *line)
{
    const u8 *start = at;
    u64 address = 0;
    for (; at < end && g_ascii_isxdigit(*at); at++)
        address = address << 4 | (u64)((*at & 0xf) + (*at >> 6) * 9);
    if (at == start || end - at < 4 || at[0] != ' ' || at[2] != ' ')
        return false;
    line->address = address;
    line->type = (char)at[1];

    const u8 *name = at + 3;
    while (end > name && g_ascii_isspace(end[-1]))
        end--;
    const u8 *module =
        end > name && end[-1] == ']' ? memrchr(name, '[', (size_t)(end - name)) : NULL;
    line->module = module ? bytes_of(module, (size_t)(end - module)) : (Bytes){0};
    for (end = module ?: end; end > name && g_ascii_isspace(end[-1]);)
        end--;
    line->name = bytes_of(name, (size_t)(end - name));
    return line->name.size;
}

bool kallsyms_next(Cursor *text, KallsymsLine *line)
{
    while (cursor_left(text)) {
        Bytes bytes = cursor_line(text);
        if (parse_line(bytes.data, bytes.data + bytes.size, line))
            return true;
    }
    return false;
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(((const KallsymsLine *)a)->address, ((const KallsymsLine *)b)->address);
}

GArray *kallsyms_sorted_lines(Bytes text)
{
    GArray *lines = ARRAY_OF(KallsymsLine);
    Cursor cursor = cursor_over(text, false);
    for (KallsymsLine line; kallsyms_next(&cursor, &line);)
        g_array_append_val(lines, line);
    array_sort_if_needed(lines, compare_addresses);
    return lines;
}

u64 kallsyms_host_text_start(void)
{
    FILE *file = fopen(HOST_KALLSYMS, "re");
    if (!file)
        return 0;
    char text[1024];
    KallsymsLine line;
    bool is_found = false;
    while (!is_found && fgets(text, sizeof text, file))
        is_found = parse_line((u8 *)text, (u8 *)text + strlen(text), &line) &&
                   bytes_equal_string(line.name, KERNEL_ANCHOR);
    fclose(file);
    return is_found ? line.address : 0;
}
