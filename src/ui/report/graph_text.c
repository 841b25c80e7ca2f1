#include "ui/report/graph_text.h"

#include "base/text.h"

#define MARGIN "            "
#define OPEN_COLUMN "|          "
#define CLOSED_COLUMN "           "

void graph_write_value(const GraphOptions *options, Weight weight, u64 total, GString *out)
{
    if (options->value == VALUE_PERCENT)
        text_percent(out, percent_of(weight.period, total), 0);
    else if (options->value == VALUE_COUNT)
        text_unsigned(out, weight.samples, 0);
    else
        text_unsigned(out, weight.period / (options->is_of_latency ? LATENCY_SCALE : 1), 0);
}

static void write_frame_line(const GraphText *text, const CallNode *node)
{
    call_node_write(node, text->query, text->out);
    text_char(text->out, '\n');
    terminal_write_if_full(text->terminal, text->out);
}

/* Writes the frames after `node` up to the next branch, and returns the last. */
static const CallNode *write_chain(const GraphText *text, const CallNode *node,
                                   const GString *indent)
{
    for (const CallNode *next; (next = call_node_continuation(node)); node = next) {
        text_bytes(text->out, indent->str, indent->len);
        write_frame_line(text, next);
    }
    return node;
}

static void start_branch(const GraphText *text, const GString *indent, bool is_last, Weight weight,
                         u64 total)
{
    text_bytes(text->out, indent->str, indent->len);
    text_add(text->out, OPEN_COLUMN "\n");
    text_bytes(text->out, indent->str, indent->len);
    text_add(text->out, is_last ? " --" : "|--");
    graph_write_value(&text->query->options.graph, weight, total, text->out);
    text_add(text->out, "--");
}

static void write_branches(const GraphText *text, const CallNode *node, GString *indent)
{
    const GraphOptions *options = &text->query->options.graph;
    const bool is_fractal = options->type == GRAPH_FRACTAL;
    const u32 count = MIN(node->child_count, options->print_limit ?: G_MAXUINT32);
    Weight unshown = {.samples = node->total.samples - node->own.samples,
                      .period = node->total.period - node->own.period};
    const u64 total = is_fractal ? unshown.period : text->total;
    const size_t width = indent->len;

    for (const CallNode *child = node->children; (size_t)(child - node->children) < count;
         child++) {
        unshown.samples -= child->total.samples;
        unshown.period -= child->total.period;
        bool is_last = child + 1 == node->children + count && !(is_fractal && unshown.samples);
        start_branch(text, indent, is_last, child->total, total);
        write_frame_line(text, child);
        text_add(indent, is_last ? CLOSED_COLUMN : OPEN_COLUMN);
        write_branches(text, write_chain(text, child, indent), indent);
        g_string_truncate(indent, width);
    }
    if (is_fractal && count && unshown.samples) {
        start_branch(text, indent, true, unshown, total);
        text_add(text->out, "[...]\n");
    }
}

static void write_tree(const GraphText *text, const CallNode *root)
{
    g_autoptr(GString) indent = g_string_new(MARGIN);
    const CallNode *node = root, *first = call_node_continuation(root);
    if (first && text->implied && first->place->scope.symbol == text->implied) {
        node = first;
        first = call_node_continuation(first);
    }
    if (first) {
        text_add(text->out, MARGIN "|\n" MARGIN "---");
        write_frame_line(text, first);
        text_add(indent, "   ");
        node = write_chain(text, first, indent);
    }
    write_branches(text, node, indent);
    if (first || node->child_count)
        text_char(text->out, '\n');
}

static const CallNode *last_node(const GPtrArray *stack)
{
    return stack->pdata[stack->len - 1];
}

static int compare_heaviest_first(const void *a, const void *b)
{
    return COMPARE(last_node(*(GPtrArray *const *)b)->own.period,
                   last_node(*(GPtrArray *const *)a)->own.period);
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

static void write_stacks(const GraphText *text, const CallNode *root)
{
    const GraphOptions *options = &text->query->options.graph;
    const bool is_folded = options->type == GRAPH_FOLDED;
    g_autoptr(GPtrArray) stacks = whole_stacks(root, graph_least_period(options, text->total));
    for (guint i = 0; i < MIN(stacks->len, options->print_limit ?: G_MAXUINT); i++) {
        const GPtrArray *stack = stacks->pdata[i];
        text_add(text->out, is_folded ? "" : CLOSED_COLUMN);
        graph_write_value(options, last_node(stack)->own, text->total, text->out);
        for (guint depth = 0; depth < stack->len; depth++) {
            text_add(text->out, !is_folded ? "\n" MARGIN "    " : depth ? text->separator : " ");
            call_node_write(stack->pdata[depth], text->query, text->out);
        }
        text_add(text->out, is_folded ? "\n" : "\n\n");
        terminal_write_if_full(text->terminal, text->out);
    }
}

void graph_text_write(const GraphText *text, const CallNode *root)
{
    unsigned type = text->query->options.graph.type;
    (type == GRAPH_FLAT || type == GRAPH_FOLDED ? write_stacks : write_tree)(text, root);
}
