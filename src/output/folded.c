#include "output/formats.h"

#include "analysis/flame.h"
#include "base/text.h"

/* Readers take a line that ends in two numbers for a comparison of two profiles. */
static void join_final_number(char *name)
{
    char *space = strrchr(name, ' ');
    if (space && space[1] && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
}

void folded_write(const Conversion *conversion)
{
    g_autoptr(Flame) flame = flame_new(conversion->histogram->profile, conversion->table,
                                       (TreeShape){.starts_with_thread = true});
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) path = g_string_new(NULL);
    /* By depth, how much of the path leads to a node's parent. */
    g_autofree size_t *lengths = g_new0(size_t, flame->tree->nodes->len + 1);
    for (u32 node = ROOT_NODE; (node = flame_next(flame, ROOT_NODE, node, false));) {
        const FlameNode *sums = &flame->nodes[node];
        const size_t start = g_string_truncate(path, lengths[sums->depth])->len;
        text_add(path, flame_name(flame, node));
        g_strdelimit(path->str + start, ";", ':');
        if (stack_tree_function(flame->tree, node)->kind != CODE_THREAD)
            join_final_number(path->str + start);
        text_char(path, ';');
        lengths[sums->depth + 1] = path->len;
        if (!sums->own.samples)
            continue;
        text_bytes(out, path->str, path->len - 1);
        text_char(out, ' ');
        text_unsigned(out, conversion->counts_samples ? sums->own.samples : sums->own.period, 0);
        text_char(out, '\n');
        if (!terminal_write_if_full(conversion->terminal, out))
            return;
    }
    terminal_write(conversion->terminal, out);
}
