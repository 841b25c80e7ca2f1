/* Folded stacks: a line for each stack, with semicolons between its frames, and then a count. */
#include "ui/export/formats.h"

#include "base/file/untrusted_file.h"
#include "base/text.h"

/* Readers take a line that ends in two numbers for a comparison of two profiles. */
static void join_final_number(char *name)
{
    char *space = strrchr(name, ' ');
    if (space && space[1] && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
}

/* The binary that tells a frame from others of its name, or NULL. `_start` has none: the loader's
 * is sampled only by chance, which must not rename every stack. */
static const char *binary_of(const Flame *flame, u32 node)
{
    const Function *function = stack_tree_function(flame->tree, node);
    return function->kind < CODE_JIT && !str_equal(function->name, "_start")
               ? place_binary_name(function->place)
               : NULL;
}

/* Marks siblings of the same name from different binaries, which other tools would merge. Siblings
 * are in order of name. */
static bool *find_name_clashes(const Flame *flame)
{
    bool *name_clashes = g_new0(bool, flame->tree->nodes->len);
    for (u32 node = ROOT_NODE + 1; node < flame->tree->nodes->len; node++) {
        const u32 next = flame->nodes[node].next_sibling;
        if (next && binary_of(flame, node) && binary_of(flame, next) &&
            str_equal(flame_name(flame, node), flame_name(flame, next)) &&
            !str_equal(binary_of(flame, node), binary_of(flame, next)))
            name_clashes[node] = name_clashes[next] = true;
    }
    return name_clashes;
}

/* The period that counts as 1. It depends only on the event, so that all recordings of that event
 * have the same unit. */
static u64 choose_unit(const Conversion *conversion)
{
    const Event *event = table_event(conversion->table);
    const char *name = table_name(conversion->histogram, conversion->table);
    const bool is_cpu_time = attr_is_clock(&event->attr) && !conversion->histogram->query->clock;
    const u64 interval = is_cpu_time && !conversion->wants_periods ? event_interval(event) : 0;
    if (conversion->wants_samples)
        conversion->note("note: the numbers are samples of %s", name);
    else if (interval)
        conversion->note("note: the numbers are samples of %s, of %" PRIu64 " ns each", name,
                         interval);
    else
        conversion->note("note: the numbers are %s of %s",
                         table_is_of_time(conversion->table) ? "nanoseconds" : "counts", name);
    return interval ?: 1;
}

static void write_folded(const Conversion *conversion)
{
    const Flame *flame = conversion->walk->flame;
    const u64 unit = choose_unit(conversion);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) path = g_string_new(NULL);
    /* By depth, how much of the path leads to a node's parent. */
    g_autofree size_t *lengths = g_new0(size_t, flame->tree->nodes->len + 1);
    g_autofree bool *name_clashes = find_name_clashes(flame);
    for (u32 node = ROOT_NODE; (node = flame_next(flame, ROOT_NODE, node, false));) {
        const FlameNode *sums = &flame->nodes[node];
        const size_t start = g_string_truncate(path, lengths[sums->depth])->len;
        text_add(path, flame_name(flame, node));
        if (name_clashes[node])
            g_string_append_printf(path, " (%s)", binary_of(flame, node));
        g_strdelimit(path->str + start, ";", ':');
        if (stack_tree_function(flame->tree, node)->kind != CODE_THREAD)
            join_final_number(path->str + start);
        text_char(path, ';');
        lengths[sums->depth + 1] = path->len;
        if (!sums->own.samples)
            continue;
        text_bytes(out, path->str, path->len - 1);
        text_char(out, ' ');
        text_unsigned(out,
                      conversion->wants_samples
                          ? sums->own.samples
                          : sums->own.period / unit + (2 * (sums->own.period % unit) >= unit),
                      0);
        text_char(out, '\n');
        if (!terminal_write_if_full(conversion->terminal, out))
            return;
    }
    terminal_write(conversion->terminal, out);
}

/* Whether a line is like "thread;frame;frame 12". Source code and prose have a space after a
 * semicolon, or end in "= 12". */
static bool is_stack(Bytes line)
{
    size_t end = line.size;
    while (end && g_ascii_isdigit(line.data[end - 1]))
        end--;
    if (end == line.size || end < 2 || line.data[--end] != ' ')
        return false;
    return memchr(line.data, ';', end) && !memmem(line.data, end + 1, "; ", 2) &&
           !bytes_equal_string(bytes_slice(line, end - 2, 2), " =");
}

static bool is_folded_file(const char *path)
{
    g_autoptr(GBytes) content = file_map(path, &(struct stat){0});
    for (Cursor in = cursor_over(bytes_view(content), false); cursor_left(&in);)
        if (!is_stack(cursor_line(&in)))
            return false;
    return content;
}

const ExportFormat folded_format = {
    .option = "to-folded",
    .help = "a line for each stack, for flame graph tools and speedscope",
    .kind = {.name = "a list of folded stacks", .recognises = is_folded_file},
    .takes_weight = true,
    .walk = WALK_FLAME,
    .shape.starts_with_thread = true,
    .write = write_folded,
};
