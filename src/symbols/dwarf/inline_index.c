#include "symbols/dwarf/inline_index.h"

#include "symbols/dwarf/die.h"
#include "symbols/dwarf/function_scan.h"

enum { DEEPEST_NESTING = 1024 };

void add_entry_ranges(RangeIndex *ranges, Dwarf_Die *entry, const SplitUnit *split, u32 item)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0;
         (next = split_unit_ranges(split, entry, next, &base, &start, &end)) > 0;)
        if (start > 1) /* linkers move discarded code to 0 or 1 */
            range_index_add(ranges, start, end, item);
}

/* The DIEs inside a discarded function keep small offsets from 0, which can overlap real code. */
static bool is_discarded(Dwarf_Die *function)
{
    Dwarf_Addr start;
    return dwarf_lowpc(function, &start) == 0 && (start <= 1 || start >= (Dwarf_Addr)-2);
}

typedef struct {
    InlineIndex index;
    const SplitUnit *split;
    bool has_code_in_types;
} IndexBuilder;

static void index_children(IndexBuilder *builder, Dwarf_Die *parent, u32 caller, unsigned depth)
{
    InlineIndex *index = &builder->index;
    if (depth == DEEPEST_NESTING)
        return;
    FOR_EACH_CHILD(entry, parent) {
        switch (dwarf_tag(entry)) {
        case DW_TAG_inlined_subroutine: {
            u32 number = index->calls->len;
            ARRAY_ADD(InlinedCall, index->calls, .entry = *entry, .caller = caller);
            add_entry_ranges(index->ranges, entry, builder->split, number);
            index_children(builder, entry, number, depth + 1);
            break;
        }
        case DW_TAG_subprogram:
            if (dwarf_hasattr(entry, DW_AT_declaration) || is_discarded(entry))
                break;
            if (dwarf_hasattr(entry, DW_AT_low_pc) || dwarf_hasattr(entry, DW_AT_ranges))
                g_array_append_val(index->functions, *entry);
            index_children(builder, entry, RANGE_NONE, depth + 1);
            break;
        case DW_TAG_lexical_block:
        case DW_TAG_try_block:
        case DW_TAG_catch_block:
        case DW_TAG_namespace:
        case DW_TAG_module:
            index_children(builder, entry, caller, depth + 1);
            break;
        /* gcc puts a lambda's function inside its closure type. */
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
        case DW_TAG_enumeration_type:
            if (builder->has_code_in_types)
                index_children(builder, entry, caller, depth + 1);
            break;
        default:
            break;
        }
    }
}

InlineIndex inline_index_build(Dwarf_Die *root, const SplitUnit *split)
{
    /* C has no code inside types, and their members are most of a kernel's DIEs. */
    const int language = dwarf_srclang(root);
    const bool is_c = language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
    IndexBuilder builder = {.index = {.calls = ARRAY_OF(InlinedCall),
                                      .ranges = range_index_new(),
                                      .functions = ARRAY_OF(Dwarf_Die)},
                            .split = split,
                            .has_code_in_types = !is_c};
    index_children(&builder, root, RANGE_NONE, 0);
    range_index_seal(builder.index.ranges);
    return builder.index;
}

void inline_index_clear(InlineIndex *index)
{
    g_clear_pointer(&index->calls, g_array_unref);
    g_clear_pointer(&index->ranges, g_array_unref);
    g_clear_pointer(&index->functions, g_array_unref);
}

static InlinedCall *call_at(const InlineIndex *index, u32 number)
{
    return number == RANGE_NONE ? NULL : &g_array_index(index->calls, InlinedCall, number);
}

InlinedCall *inline_index_find(const InlineIndex *index, u64 address)
{
    return call_at(index, range_index_find(index->ranges, address));
}

InlinedCall *inline_index_caller(const InlineIndex *index, const InlinedCall *call)
{
    return call_at(index, call->caller);
}

static RangeIndex *index_functions(GArray *functions, const DwarfImage *image, Dwarf_Die *root,
                                   const SplitUnit *split, bool wants_nested)
{
    RangeIndex *ranges = range_index_new();
    g_autoptr(GArray) offsets = function_scan(image, root, wants_nested);
    Dwarf_Die entry;
    FOR_EACH(u64, offset, offsets) {
        if (!dwarf_offdie(image->dwarf, *offset, &entry) || is_discarded(&entry))
            continue;
        add_entry_ranges(ranges, &entry, split, functions->len);
        ARRAY_ADD(IndexedFunction, functions, .entry = entry);
    }
    range_index_seal(ranges);
    return ranges;
}

IndexedFunction *function_index_find(FunctionIndex *index, const DwarfImage *image, Dwarf_Die *root,
                                     const SplitUnit *split, u64 address)
{
    if (!index->functions) {
        index->functions = ARRAY_OF(IndexedFunction);
        index->outer = index_functions(index->functions, image, root, split, false);
    }
    u32 number = range_index_find(index->outer, address);
    if (number == RANGE_NONE) {
        index->nested =
            index->nested ?: index_functions(index->functions, image, root, split, true);
        number = range_index_find(index->nested, address);
    }
    if (number == RANGE_NONE)
        return NULL;
    IndexedFunction *function = &g_array_index(index->functions, IndexedFunction, number);
    if (!function->inlines.calls)
        function->inlines = inline_index_build(&function->entry, split);
    return function;
}

void function_index_clear(FunctionIndex *index)
{
    if (!index->functions)
        return;
    FOR_EACH(IndexedFunction, function, index->functions)
        inline_index_clear(&function->inlines);
    g_array_unref(index->functions);
    g_array_unref(index->outer);
    g_clear_pointer(&index->nested, g_array_unref);
}
