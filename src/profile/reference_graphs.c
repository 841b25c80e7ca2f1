#include "profile/reference_graphs.h"

#include "base/text.h"

typedef struct {
    const Query *query;
    InternTable *lenders; /* from the cells of a row and of its parents to the row */
    GString *key;
} Lending;

static const Row **lender_of(const Lending *lending, const Row *row)
{
    const GArray *keys = lending->query->keys;
    GString *key = g_string_truncate(lending->key, 0);
    for (; row; row = row->parent)
        for (u32 i = 0; i < keys->len; i++)
            if (!g_array_index(keys, Field, i).measure)
                text_bytes(key, row->cells[i], strlen(row->cells[i]) + 1);
    return intern(lending->lenders, key->str, key->len);
}

static void match_rows(const Lending *lending, const GPtrArray *rows, bool are_lenders)
{
    FOR_EACH_POINTER(Row, row, rows) {
        if (row->children) {
            match_rows(lending, row->children, are_lenders);
        } else if (are_lenders) {
            *lender_of(lending, row) = row;
        } else {
            row->graph_lender = *lender_of(lending, row);
            row->has_graph = row->graph_lender && row->graph_lender->has_graph;
        }
    }
}

static bool has_stacks(const HistogramTable *table)
{
    return attr_has_stacks(&table_event(table)->attr);
}

void histogram_lend_graphs(const Histogram *histogram)
{
    const HistogramTable *reference = NULL;
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables)
        reference = reference ?: has_stacks(table) ? table : NULL;
    if (!reference || !histogram->query->has_graphs)
        return;
    g_autoptr(InternTable) lenders = intern_table_new(sizeof(Row *));
    g_autoptr(GString) key = g_string_new(NULL);
    const Lending lending = {.query = histogram->query, .lenders = lenders, .key = key};
    match_rows(&lending, reference->rows, true);
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables) {
        if (has_stacks(table))
            continue;
        table->graph_lender = reference;
        match_rows(&lending, table->rows, false);
    }
}
