#include "profile/stacks/stack_tree.h"

#include "base/text.h"
#include "fields/place_text.h"

StackTree *stack_tree_new(TreeShape shape)
{
    StackTree *tree = g_new(StackTree, 1);
    *tree = (StackTree){.shape = shape,
                        .nodes = g_array_set_size(ARRAY_OF(StackNode), 1),
                        .functions_by_name = intern_table_new(sizeof(Function)),
                        .nodes_by_call = intern_table_new(sizeof(u32))};
    tree->functions = intern_values(tree->functions_by_name);
    return tree;
}

void stack_tree_finish(StackTree *tree)
{
    g_clear_pointer(&tree->nodes_by_call, intern_table_free);
}

void stack_tree_free(StackTree *tree)
{
    g_array_unref(tree->nodes);
    g_free(tree->function_of);
    intern_table_free(tree->functions_by_name);
    stack_tree_finish(tree);
    g_free(tree);
}

void stack_tree_set_profile(StackTree *tree, const Profile *profile)
{
    if (tree->profile == profile)
        return;
    g_free(tree->function_of);
    tree->function_of = g_new0(const Function *, profile->places->len);
    tree->profile = profile;
}

/* The key starts with the function's name and a NUL. */
static const Function *intern_function(StackTree *tree, const GString *key, const Place *place,
                                       CodeKind kind)
{
    Function *function = intern(tree->functions_by_name, key->str, key->len);
    if (!function->name)
        *function =
            (Function){.name = (const char *)intern_key(tree->functions_by_name, function).data,
                       .place = place,
                       .kind = kind,
                       .number = tree->functions->len - 1};
    return function;
}

static CodeKind kind_of(const Place *place)
{
    const Binary *binary = place->location->binary;
    if (!place->scope.symbol || binary->index == CUT_MARK)
        return CODE_UNNAMED;
    if (binary_is_jit(binary))
        return CODE_JIT;
    return place->frame.cpu_mode == PERF_RECORD_MISC_KERNEL ? CODE_KERNEL : CODE_USER;
}

void stack_tree_write_key(TreeShape shape, const Place *place, GString *key)
{
    const Symbol *symbol = place->scope.symbol;
    const Binary *binary = place->location->binary;
    const bool spans_builds = shape.spans_builds;
    const char *file = place_binary_name(place);
    if (symbol)
        text_add(key, place_function_name(place));
    else if (!spans_builds && place->location->unnamed_start)
        g_string_append_printf(key, "%s+0x%" PRIx64, file, place->location->unnamed_start);
    else
        g_string_append_printf(key, *file == '[' ? "%s" : "[%s]", file);
    text_bytes(
        key, (const char[]){'\0', (char)(symbol && symbol->is_inlined && !shape.joins_inlined)}, 2);
    text_add(key, spans_builds ? file : binary->long_name);
}

const Function *stack_tree_function_at(StackTree *tree, u32 number)
{
    if (G_LIKELY(tree->function_of[number]))
        return tree->function_of[number];
    const Place *place = profile_place(tree->profile, number);
    g_autoptr(GString) key = g_string_new(NULL);
    stack_tree_write_key(tree->shape, place, key);
    return tree->function_of[number] = intern_function(tree, key, place, kind_of(place));
}

static const Function *thread_of(StackTree *tree, const Tally *tally)
{
    g_autoptr(GString) key = g_string_new(NULL);
    comm_write(tally->context->comm, tally->context->tid, key);
    return intern_function(tree, key, NULL, CODE_THREAD);
}

static u32 child_of(StackTree *tree, u32 parent, const Function *function)
{
    const StackNode call = {.parent = parent, .function = function->number};
    u32 *node = intern(tree->nodes_by_call, &call, sizeof call);
    if (!*node) {
        *node = tree->nodes->len;
        g_array_append_val(tree->nodes, call);
    }
    return *node;
}

/* From the innermost place out. */
static u32 add_inverted(StackTree *tree, const Tally *tally)
{
    u32 node = ROOT_NODE;
    FOR_EACH_IN_STACK(each, tree->profile, tally->stack)
        node = child_of(tree, node, stack_tree_function_at(tree, each->place));
    return node;
}

static u32 add_below(StackTree *tree, u32 node, const Tally *tally)
{
    const u32 depth = profile_node(tree->profile, tally->stack)->depth;
    g_autofree u32 *places = g_new(u32, depth);
    FOR_EACH_IN_STACK(each, tree->profile, tally->stack)
        places[each->depth - 1] = each->place;
    for (u32 i = 0; i < depth; i++)
        node = child_of(tree, node, stack_tree_function_at(tree, places[i]));
    return node;
}

u32 stack_tree_add(StackTree *tree, const Tally *tally)
{
    const TreeShape shape = tree->shape;
    u32 node = ROOT_NODE;
    if (shape.starts_with_thread && !shape.is_inverted)
        node = child_of(tree, node, thread_of(tree, tally));
    /* Without a call chain, the sample's own place is the stack. */
    if (!tally->stack)
        node = child_of(tree, node, stack_tree_function_at(tree, tally->place));
    else
        node = shape.is_inverted ? add_inverted(tree, tally) : add_below(tree, node, tally);
    if (shape.starts_with_thread && shape.is_inverted)
        node = child_of(tree, node, thread_of(tree, tally));
    return node;
}
