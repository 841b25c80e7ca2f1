#include "profile/histogram_view.h"

ReportOptions lens_options(ReportOptions options)
{
    options.extras =
        extras_union(options.extras, (Extras){NEEDS_COMM, DETAIL_SYMBOLS, .stacks = true});
    options.may_search_cells = true;
    return options;
}

void lens_init(Lens *lens, const Query *counted)
{
    *lens = (Lens){.filter = counted->profile.filter,
                   .options = counted->options,
                   .kept = g_string_chunk_new(256)};
    lens->options.branches = counted->profile.needs & NEEDS_BRANCH ? CHOICE_YES : CHOICE_NO;
}

void lens_clear(Lens *lens)
{
    g_clear_pointer(&lens->histogram, histogram_free);
    query_clear(&lens->query);
    g_string_chunk_free(lens->kept);
}

void lens_focus(Lens *lens)
{
    g_clear_pointer(&lens->histogram, histogram_free);
    query_clear(&lens->query);
    /* Whatever could be refused was, when the profile was asked for. */
    query_init(&lens->query, &lens->options, lens->filter, lens->profile->session, NULL);
    lens->histogram = histogram_new(lens->profile, &lens->query);
}

const char *lens_keep(Lens *lens, const char *text)
{
    return text ? g_string_chunk_insert_const(lens->kept, text) : NULL;
}

const Table *lens_table(const Lens *lens)
{
    const GPtrArray *tables = lens->histogram->tables;
    return tables->len ? lens->histogram->table_of[lens->event] ?: tables->pdata[0] : NULL;
}

void lens_turn(Lens *lens, int step)
{
    GPtrArray *tables = lens->histogram->tables;
    guint at;
    if (g_ptr_array_find(tables, lens_table(lens), &at))
        lens->event = table_event(tables->pdata[(at + tables->len + step) % tables->len])->index;
}

bool lens_can_show_wall(const Lens *lens)
{
    return lens->options.branches != CHOICE_YES &&
           query_can_show_wall(lens->profile->session->header);
}
