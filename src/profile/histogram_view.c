#include "profile/histogram_view.h"

ReportOptions histogram_view_options(ReportOptions options)
{
    options.extras =
        extras_union(options.extras, (Extras){NEEDS_COMM, DETAIL_SYMBOLS, .stacks = true});
    options.may_search_cells = true;
    return options;
}

void histogram_view_init(HistogramView *shown, const Query *counted)
{
    *shown = (HistogramView){.filter = counted->profile.filter,
                             .options = counted->options,
                             .kept = g_string_chunk_new(256)};
    shown->options.branches = counted->profile.needs & NEEDS_BRANCH ? CHOICE_YES : CHOICE_NO;
}

void histogram_view_clear(HistogramView *shown)
{
    g_clear_pointer(&shown->histogram, histogram_free);
    query_clear(&shown->query);
    g_string_chunk_free(shown->kept);
}

void histogram_view_rebuild(HistogramView *shown)
{
    g_clear_pointer(&shown->histogram, histogram_free);
    query_clear(&shown->query);
    /* Whatever could be refused was, when the profile was asked for. */
    query_init(&shown->query, &shown->options, shown->filter, shown->profile->session, NULL);
    shown->histogram = histogram_new(shown->profile, &shown->query);
}

const char *histogram_view_keep(HistogramView *shown, const char *text)
{
    return text ? g_string_chunk_insert_const(shown->kept, text) : NULL;
}

const Table *histogram_view_table(const HistogramView *shown)
{
    const GPtrArray *tables = shown->histogram->tables;
    return tables->len ? shown->histogram->table_of[shown->event] ?: tables->pdata[0] : NULL;
}

void histogram_view_next_table(HistogramView *shown, int step)
{
    GPtrArray *tables = shown->histogram->tables;
    guint at;
    if (g_ptr_array_find(tables, histogram_view_table(shown), &at))
        shown->event = table_event(tables->pdata[(at + tables->len + step) % tables->len])->index;
}

bool histogram_view_can_show_wall(const HistogramView *shown)
{
    return shown->options.branches != CHOICE_YES &&
           query_can_show_wall(shown->profile->session->header);
}
