#include "commands/diff/branches/hot_streams.h"

#include "base/text.h"
#include "fields/keys/branch_keys.h"
#include "fields/place_text.h"

/* The sample's own place and its callers are left out, as they would only split a stream. */
static void write_stream(const Profile *profile, const Tally *tally, GString *out)
{
    const PlaceNode *node = profile_node(profile, tally->stack);
    for (u32 ends = 2 * history_length(tally_raw(tally)); ends--;) {
        node = profile_node(profile, node->caller);
        const Place *place = profile_place(profile, node->place);
        if (place->scope.symbol && place->scope.file)
            g_string_append_printf(out, "%s ", place_function_name(place));
        place_write_line(place, false, out);
        text_char(out, '\n');
    }
}

static void add_streams(InternTable *streams, const Profile *profile, const HistogramTable *table,
                        size_t recording)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    FOR_EACH_POINTER(Tally, tally, table->tallies) {
        write_stream(profile, tally, g_string_truncate(lines, 0));
        if (!lines->len)
            continue;
        struct StreamSide *side =
            &((HotStream *)intern(streams, lines->str, lines->len))->of[recording];
        const Mean cycles = history_cycles(tally_raw(tally));
        side->samples += tally->samples;
        side->period += tally->period;
        side->cycles.sum += cycles.sum * (double)tally->samples;
        side->cycles.count += cycles.count * (double)tally->samples;
    }
}

static int compare_hottest_first(const void *left, const void *right, void *recording)
{
    const HotStream *a = *(HotStream *const *)left, *b = *(HotStream *const *)right;
    return COMPARE(b->of[*(size_t *)recording].period, a->of[*(size_t *)recording].period);
}

GArray *hot_streams_find(const Comparison *comparison, const ComparedEvent *compared, guint most,
                         Arena *arena)
{
    g_autoptr(InternTable) streams = intern_table_new(sizeof(HotStream));
    for (size_t i = 0; i < OLD_AND_NEW; i++)
        add_streams(streams, comparison->histograms[i]->profile, compared->tables[i], i);
    g_autoptr(GPtrArray) ranked = g_ptr_array_copy(intern_values(streams), NULL, NULL);
    /* The sort is stable, so the last order is by the old recording, and then by the new. */
    for (size_t i = OLD_AND_NEW; i--;) {
        g_ptr_array_sort_with_data(ranked, compare_hottest_first, &i);
        for (guint rank = 0; rank < MIN(most, ranked->len); rank++) {
            struct StreamSide *side = &((HotStream *)ranked->pdata[rank])->of[i];
            side->is_hot = side->samples;
        }
    }
    GArray *hot = ARRAY_OF(HotStream);
    FOR_EACH_POINTER(HotStream, stream, ranked) {
        if (!stream->of[0].is_hot && !stream->of[1].is_hot)
            continue;
        stream->lines = arena_strdup(arena, (const char *)intern_key(streams, stream).data);
        g_array_append_vals(hot, stream, 1);
    }
    return hot;
}
