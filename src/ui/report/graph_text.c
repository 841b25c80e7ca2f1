#include "ui/report/graph_text.h"

#include "base/text.h"

#define MARGIN "            "
#define OPEN_COLUMN "|          "
#define CLOSED_COLUMN "           "

void graph_write_value(const GraphOptions *options, Weight weight, u64 total, GString *out)
{
    if (options->value == VALUE_PERCENT)
        text_percent(out, percent_of(weight.period, total), 0);
    else
        text_unsigned(out, options->value == VALUE_PERIOD ? weight.period : weight.samples, 0);
}

static void write_frame_line(const GraphPage *page, const CallNode *node)
{
    call_node_write(node, page->query, page->out);
    text_char(page->out, '\n');
    terminal_write_if_full(page->terminal, page->out);
}

/* Writes the frames after `node` for as long as the stacks stay together, and returns the last. */
static const CallNode *write_run(const GraphPage *page, const CallNode *node, const GString *indent)
{
    for (const CallNode *next; (next = call_node_continuation(node)); node = next) {
        text_bytes(page->out, indent->str, indent->len);
        write_frame_line(page, next);
    }
    return node;
}

static void start_branch(const GraphPage *page, const GString *indent, bool is_last, Weight weight,
                         u64 total)
{
    text_bytes(page->out, indent->str, indent->len);
    text_add(page->out, OPEN_COLUMN "\n");
    text_bytes(page->out, indent->str, indent->len);
    text_add(page->out, is_last ? " --" : "|--");
    graph_write_value(&page->query->options.graph, weight, total, page->out);
    text_add(page->out, "--");
}

static void write_branches(const GraphPage *page, const CallNode *node, GString *indent)
{
    const GraphOptions *options = &page->query->options.graph;
    const bool is_fractal = options->type == GRAPH_FRACTAL;
    const u32 count = MIN(node->child_count, options->print_limit ?: G_MAXUINT32);
    Weight rest = {node->total.samples - node->own.samples, node->total.period - node->own.period};
    const u64 total = is_fractal ? rest.period : page->total;
    const size_t width = indent->len;

    for (const CallNode *child = node->children; child - node->children < count; child++) {
        rest = (Weight){rest.samples - child->total.samples, rest.period - child->total.period};
        bool is_last = child + 1 == node->children + count && !(is_fractal && rest.samples);
        start_branch(page, indent, is_last, child->total, total);
        write_frame_line(page, child);
        text_add(indent, is_last ? CLOSED_COLUMN : OPEN_COLUMN);
        write_branches(page, write_run(page, child, indent), indent);
        g_string_truncate(indent, width);
    }
    if (is_fractal && count && rest.samples) {
        start_branch(page, indent, true, rest, total);
        text_add(page->out, "[...]\n");
    }
}

static void write_tree(const GraphPage *page, const CallNode *root)
{
    g_autoptr(GString) indent = g_string_new(MARGIN);
    const CallNode *node = root, *first = call_node_continuation(root);
    if (first && page->implied && first->place->scope.symbol == page->implied) {
        node = first;
        first = call_node_continuation(first);
    }
    if (first) {
        text_add(page->out, MARGIN "|\n" MARGIN "---");
        write_frame_line(page, first);
        text_add(indent, "   ");
        node = write_run(page, first, indent);
    }
    write_branches(page, node, indent);
    if (first || node->child_count)
        text_char(page->out, '\n');
}

static const CallNode *end_of(const GPtrArray *stack)
{
    return stack->pdata[stack->len - 1];
}

static int compare_heaviest_first(const void *a, const void *b)
{
    return COMPARE(end_of(*(GPtrArray *const *)b)->own.period,
                   end_of(*(GPtrArray *const *)a)->own.period);
}

/* The path to each node at which enough stacks end. */
static GPtrArray *whole_stacks(const CallNode *root, u64 least)
{
    GPtrArray *stacks = POINTERS_FREED_BY(g_ptr_array_unref);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    CallWalk walk = {.path = path};
    for (const CallNode *node; (node = call_walk_next(&walk, root));)
        if (node->own.samples && node->own.period >= least)
            g_ptr_array_add(stacks, g_ptr_array_copy(path, NULL, NULL));
    g_ptr_array_sort(stacks, compare_heaviest_first);
    return stacks;
}

static void write_stacks(const GraphPage *page, const CallNode *root)
{
    const GraphOptions *options = &page->query->options.graph;
    const bool is_folded = options->type == GRAPH_FOLDED;
    g_autoptr(GPtrArray) stacks = whole_stacks(root, graph_least_period(options, page->total));
    for (guint i = 0; i < MIN(stacks->len, options->print_limit ?: G_MAXUINT); i++) {
        const GPtrArray *stack = stacks->pdata[i];
        text_add(page->out, is_folded ? "" : CLOSED_COLUMN);
        graph_write_value(options, end_of(stack)->own, page->total, page->out);
        for (guint depth = 0; depth < stack->len; depth++) {
            text_add(page->out, !is_folded ? "\n" MARGIN "    " : depth ? page->separator : " ");
            call_node_write(stack->pdata[depth], page->query, page->out);
        }
        text_add(page->out, is_folded ? "\n" : "\n\n");
        terminal_write_if_full(page->terminal, page->out);
    }
}

void graph_text_write(const GraphPage *page, const CallNode *root)
{
    unsigned type = page->query->options.graph.type;
    (type == GRAPH_FLAT || type == GRAPH_FOLDED ? write_stacks : write_tree)(page, root);
}
