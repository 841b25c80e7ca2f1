#include "ui/tui/outline.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void outline_init(Outline *outline)
{
    *outline = (Outline){.lines = ARRAY_OF(OutlineLine),
                         .folds = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                         .tree_of = g_hash_table_new(NULL, NULL)};
}

void outline_clear(Outline *outline)
{
    g_array_unref(outline->lines);
    g_hash_table_unref(outline->folds);
    g_hash_table_unref(outline->tree_of);
}

static u64 id_under(u64 parent, const char *text)
{
    return XXH64(text, strlen(text), parent);
}

static u64 id_of_place(u64 parent, const Place *place)
{
    const Symbol *symbol = place->scope.symbol;
    return id_under(parent + (symbol ? symbol->start : 0), place->location->binary->long_name);
}

static Fold chosen_fold(const Outline *outline, u64 id)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(outline->folds, &id));
}

static void add_branches(Outline *outline, OutlineLine above, const CallNode *node, bool opens_all)
{
    const GraphOptions *options = &outline->shown->query.options.graph;
    const u64 whole = options->type == GRAPH_FRACTAL
                          ? node->total.period - node->own.period
                          : table_graph_total(outline->table, &outline->shown->query);
    g_autoptr(GString) name = g_string_new(NULL);
    for (u32 i = 0; i < MIN(node->child_count, options->print_limit ?: G_MAXUINT32); i++) {
        const CallNode *child = &node->children[i];
        call_node_write(child, &outline->shown->query, g_string_truncate(name, 0));
        const u64 id = id_under(id_of_place(above.id, child->place), name->str);
        const Fold fold = chosen_fold(outline, id)
                              ?: opens_all            ? FOLD_OPEN_ALL
                             : node->child_count == 1 ? FOLD_OPEN
                                                      : FOLD_CLOSED;
        OutlineLine line = {.row = above.row,
                            .node = child,
                            .id = id,
                            .whole = MAX(whole, 1),
                            .depth = above.depth + 1,
                            .can_open = child->child_count,
                            .is_open = child->child_count && fold != FOLD_CLOSED};
        g_array_append_val(outline->lines, line);
        if (!line.is_open)
            continue;
        for (const CallNode *next; (next = call_node_continuation(child)); child = next)
            ARRAY_ADD(OutlineLine, outline->lines, .row = line.row, .node = next, .id = ++line.id,
                      .depth = line.depth + 1);
        add_branches(outline, line, child, fold == FOLD_OPEN_ALL);
    }
}

/* If the user opened this one row, the threshold is relative to it, so that even a small row shows
 * its callees. */
static const CallNode *tree_of(Outline *outline, const Row *row, bool is_chosen)
{
    const CallNode *tree = g_hash_table_lookup(outline->tree_of, row);
    if (tree)
        return tree;
    const Query *query = &outline->shown->query;
    const bool is_relative = is_chosen && !query->options.graph.has_threshold;
    tree = histogram_view_call_tree(outline->shown, row,
                                    is_relative ? row->counts[0].of[query->children_sum]
                                                : table_graph_total(outline->table, query));
    g_hash_table_insert(outline->tree_of, (void *)row, (void *)tree);
    return tree;
}

/* Overloads, and static functions of different files, have the same text, so the id includes the
 * address. */
static u64 id_of_code(const Outline *outline, const Row *row, guint key, u64 id)
{
    const Field *field = &g_array_index(outline->shown->query.keys, Field, key);
    return field->write_identity && *row->cells[key]
               ? id_of_place(id, field_place(field, &row->input))
               : id;
}

static void add_rows(Outline *outline, const GPtrArray *rows, u64 parent, bool opens_all)
{
    FOR_EACH_POINTER(Row, row, rows) {
        u64 id = parent;
        for (guint key = 0; key < outline->shown->query.keys->len; key++)
            id = id_under(id_of_code(outline, row, key, id), row->cells[key]);
        const Fold chosen = chosen_fold(outline, id);
        const Fold fold = chosen ?: opens_all ? FOLD_OPEN_ALL : FOLD_CLOSED;
        const CallNode *tree =
            row->has_graph && fold != FOLD_CLOSED ? tree_of(outline, row, chosen) : NULL;
        const OutlineLine line = {.row = row,
                                  .id = id,
                                  .depth = row->level,
                                  .can_open = row->children || row->has_graph,
                                  .is_open = row->children ? fold != FOLD_CLOSED
                                                           : tree && tree->child_count};
        g_array_append_val(outline->lines, line);
        if (line.is_open && row->children)
            add_rows(outline, row->children, id, fold == FOLD_OPEN_ALL);
        else if (line.is_open)
            add_branches(outline, line, tree, fold == FOLD_OPEN_ALL);
    }
}

static void lay_out(Outline *outline)
{
    g_array_set_size(outline->lines, 0);
    if (outline->table)
        add_rows(outline, outline->table->rows, 0, outline->opens_all);
}

void outline_update(Outline *outline, HistogramView *shown)
{
    outline->shown = shown;
    outline->table = histogram_view_table(shown);
    g_hash_table_remove_all(outline->tree_of);
    histogram_view_free_call_trees(shown);
    lay_out(outline);
}

void outline_fold(Outline *outline, guint index, Fold fold)
{
    const OutlineLine *line = outline_line(outline, (int)index);
    const OutlineLine *end = &g_array_index(outline->lines, OutlineLine, outline->lines->len);
    for (const OutlineLine *under = line + 1; under < end && under->depth > line->depth; under++)
        g_hash_table_remove(outline->folds, &under->id);
    if (!line->node && !chosen_fold(outline, line->id))
        g_hash_table_remove(outline->tree_of, line->row);
    g_hash_table_insert(outline->folds, g_memdup2(&line->id, sizeof line->id),
                        GUINT_TO_POINTER(fold));
    lay_out(outline);
}

void outline_fold_all(Outline *outline, bool opens)
{
    outline->opens_all = opens;
    g_hash_table_remove_all(outline->folds);
    outline_update(outline, outline->shown);
}

int outline_find(const Outline *outline, u64 id)
{
    FOR_EACH(OutlineLine, line, outline->lines)
        if (line->id == id)
            return (int)(line - outline_line(outline, 0));
    return -1;
}

int outline_parent(const Outline *outline, int index)
{
    for (int above = index; above--;)
        if (outline_line(outline, above)->depth < outline_line(outline, index)->depth)
            return above;
    return index;
}
