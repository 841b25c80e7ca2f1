#include "commands/top/symbol_dump.h"

#include "base/text.h"

static u64 start_of(const Place *place)
{
    const Symbol *function = location_function(place->location);
    return function ? function->start : 0;
}

static int compare_places(const void *left, const void *right)
{
    const Place *a = *(const Place *const *)left, *b = *(const Place *const *)right;
    const Binary *one = a->location->binary, *other = b->location->binary;
    return strcmp(one->long_name, other->long_name) ?: COMPARE(one->index, other->index)
                                                    ?: COMPARE(start_of(a), start_of(b));
}

static void write_binary(const Binary *binary, GString *out)
{
    g_string_append_printf(out, "dso: %s", binary->long_name);
    if (binary->identity.build_id.size)
        g_string_append_printf(out, " (%s)", build_id_text(&binary->identity.build_id).hex);
    text_char(out, '\n');
}

void symbol_dump_print(const Profile *profile, Terminal *terminal)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    FOR_EACH(Place, place, profile->places)
        if (place->frame.binary && place->location->binary->identity.kind != BINARY_MARK)
            g_ptr_array_add(places, place);
    g_ptr_array_sort(places, compare_places);
    g_autoptr(GString) out = g_string_new(NULL);
    const Binary *binary = NULL;
    const Symbol *last = NULL;
    FOR_EACH_POINTER(Place, place, places) {
        const Symbol *function = location_function(place->location);
        if (place->location->binary != binary)
            write_binary(binary = place->location->binary, out);
        if (function && function != last)
            g_string_append_printf(out, " %" PRIx64 "-%" PRIx64 " %s\n", function->start,
                                   function->start + function->size, function->name);
        last = function ?: last;
    }
    terminal_write(terminal, out);
}
