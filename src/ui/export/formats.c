#include "ui/export/formats.h"

GPtrArray *conversion_choose_tables(const Histogram *histogram, const char *wanted, Room room,
                                    GError **error)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    if (wanted) {
        g_ptr_array_add(tables, histogram_find_table(histogram, wanted, error));
        return tables->pdata[0] ? g_steal_pointer(&tables) : NULL;
    }
    bool is_taken = false; /* the room for one */
    FOR_EACH_POINTER(Table, table, histogram->tables) {
        const bool needs_it =
            room == ONE_EVENT || (room == ONE_WITH_LENGTHS && table_has_lengths(table));
        if (!needs_it || !is_taken)
            g_ptr_array_add(tables, table);
        is_taken |= needs_it;
    }
    return g_steal_pointer(&tables);
}

void conversion_tell_of_left_out(const Histogram *histogram, GPtrArray *tables, Teller *tell)
{
    const Profile *profile = histogram->profile;
    g_autofree bool *has_samples = g_new0(bool, profile->session->header->events->len);
    FOR_EACH_POINTER(Tally, tally, profile->tallies)
        has_samples[logical_event(&histogram->logical, profile_event(profile, tally))->index] =
            true;
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH_POINTER(Event, event, histogram->logical.all) {
        const Table *table = histogram->table_of[event->index];
        /* Wall-clock time makes no table of the other events. */
        if (table ? !g_ptr_array_find(tables, table, NULL)
                  : histogram->query->clock && has_samples[event->index])
            g_string_append_printf(names, names->len ? ", %s" : "%s", event->name);
    }
    if (names->len)
        tell("note: this leaves out %s (--event chooses one)", names->str);
}
