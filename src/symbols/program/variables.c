#include "symbols/program/variables.h"

#include "base/error.h"
#include "base/suggestion.h"
#include "base/text.h"
#include "symbols/dwarf/variable_type.h"

enum { DEEPEST_BLOCK = 256 };

typedef struct {
    const CodeSite *site;
    GArray *variables;
    GHashTable *numbers; /* from a name to its index in `variables`, plus one */
} VariableList;

/* A global variable has no scope. */
static void add_variable(VariableList *list, Dwarf_Die *entry, Dwarf_Die *scope)
{
    const int tag = dwarf_tag(entry);
    const Variable variable = {.name = die_string(entry, DW_AT_name),
                               .entry = *entry,
                               .scope = scope ? *scope : (Dwarf_Die){0},
                               .is_parameter = tag == DW_TAG_formal_parameter,
                               .is_global = !scope};
    if (!variable.name || (tag != DW_TAG_variable && !variable.is_parameter))
        return;
    const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(list->numbers, variable.name));
    Variable *earlier = number ? &g_array_index(list->variables, Variable, number - 1) : NULL;
    if (!earlier) {
        g_array_append_val(list->variables, variable);
        g_hash_table_insert(list->numbers, (char *)variable.name,
                            GUINT_TO_POINTER(list->variables->len));
    } else if (earlier->is_global && dwarf_hasattr(entry, DW_AT_location)) {
        *earlier = variable; /* a definition, after a declaration */
    }
}

/* Inner variables come first, as they hide outer ones. So do variables that were optimised out of
 * this copy, which only its abstract origin lists. */
static void add_scope(VariableList *list, Dwarf_Die *scope, unsigned depth)
{
    FOR_EACH_CHILD(block, scope)
        if (dwarf_tag(block) == DW_TAG_lexical_block && depth < DEEPEST_BLOCK &&
            debug_unit_scope_covers(list->site->unit, block, list->site->address))
            add_scope(list, block, depth + 1);
    FOR_EACH_CHILD(entry, scope)
        add_variable(list, entry, scope);
    Dwarf_Die origin;
    if (die_follow(scope, DW_AT_abstract_origin, &origin))
        FOR_EACH_CHILD(entry, &origin)
            add_variable(list, entry, scope);
}

GArray *variables_at(const CodeSite *site)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    VariableList list = {.site = site, .variables = ARRAY_OF(Variable), .numbers = numbers};
    add_scope(&list, site->scope, 0);
    FOR_EACH_CHILD(entry, debug_unit_body(site->unit))
        add_variable(&list, entry, NULL);
    return list.variables;
}

bool variable_can_be_fetched(Program *program, const CodeSite *site, Variable *variable)
{
    FetchArg arg;
    return variable_location_find(program, site, &variable->entry, 0, 1, &arg) &&
           fetch_arg_can_be_fetched(&arg);
}

static void add_range(GArray *ranges, FileRange range)
{
    FileRange *last = ranges->len ? &g_array_index(ranges, FileRange, ranges->len - 1) : NULL;
    if (last && last->end == range.start)
        last->end = range.end;
    else if (range.start < range.end)
        g_array_append_val(ranges, range);
}

/* Adds the parts of `within` at which one of the variable's locations can be fetched. */
static void add_ranges_within(Program *program, CodeSite site, Variable *variable, FileRange within,
                              GArray *ranges)
{
    Dwarf_Attribute location;
    Dwarf_Addr base, start, end;
    Dwarf_Op *operations;
    size_t count;
    site.is_entry = false;
    if (!dwarf_attr(&variable->entry, DW_AT_location, &location)) {
        if (variable_can_be_fetched(program, &site, variable))
            add_range(ranges, within);
        return;
    }
    for (ptrdiff_t next = 0; (next = dwarf_getlocations(&location, next, &base, &start, &end,
                                                        &operations, &count)) > 0;) {
        const FileRange range = {.start = MAX(start, within.start), .end = MIN(end, within.end)};
        site.address = range.start;
        if (range.start < range.end && variable_can_be_fetched(program, &site, variable))
            add_range(ranges, range);
    }
}

GArray *variable_ranges(Program *program, const CodeSite *site, Variable *variable)
{
    GArray *ranges = ARRAY_OF(FileRange);
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0;
         !variable->is_global && (next = split_unit_ranges(site->unit->body, &variable->scope, next,
                                                           &base, &start, &end)) > 0;)
        add_ranges_within(program, *site, variable, (FileRange){.start = start, .end = end},
                          ranges);
    return ranges;
}

/* The state of parsing an expression. A variable may be in pieces, so it is not located until the
 * wanted part is known. */
typedef struct {
    Program *program;
    const CodeSite *site;
    const char *expression, *at;
    Variable variable;
    bool is_located;
    FetchArg arg;
    TypePart part; /* of the variable, or of the last pointer's target */
} ExpressionWalk;

#define SO_FAR(walk) (int)((walk)->at - (walk)->expression), (walk)->expression

static bool find_variable(ExpressionWalk *walk, GError **error)
{
    g_autofree char *name = g_strndup(walk->at, strspn(walk->at, NAME_CHARACTERS));
    g_autoptr(GArray) variables = variables_at(walk->site);
    Suggestion suggestion = {.typed = name};
    walk->at += strlen(name);
    FOR_EACH(Variable, variable, variables) {
        if (str_equal(variable->name, name)) {
            walk->variable = *variable;
            return type_of(&variable->entry, &walk->part.type) ||
                   fail(error, ERROR_UNSUPPORTED, "'%s' has no type", name);
        }
    }
    FOR_EACH(Variable, variable, variables)
        suggestion_offer(&suggestion, variable->name);
    g_autofree char *hint = suggestion_hint(&suggestion, " (--vars lists those that are)");
    return fail(error, ERROR_NOT_FOUND, "no variable '%s' is known there%s", name, hint);
}

static bool locate_part(ExpressionWalk *walk, u64 size, GError **error)
{
    FetchArg *arg = &walk->arg;
    if (walk->is_located)
        arg->loads[arg->load_count - 1] += (i64)walk->part.offset;
    else if (!variable_location_find(walk->program, walk->site, &walk->variable.entry,
                                     walk->part.offset, size, arg))
        return fail(
            error, ERROR_UNSUPPORTED,
            "'%s' is optimised away there, or is where probes cannot read (try another line)",
            walk->variable.name);
    walk->is_located = true;
    walk->part.offset = 0;
    return true;
}

static bool follow_pointer(ExpressionWalk *walk, GError **error)
{
    if (!locate_part(walk, type_size(&walk->part.type), error))
        return false;
    if (walk->arg.load_count && walk->program->file->header.e_ident[EI_CLASS] == ELFCLASS32 &&
        sizeof(long) > sizeof(u32))
        return fail(error, ERROR_UNSUPPORTED,
                    "a 64-bit kernel cannot follow '%.*s', a 32-bit pointer in memory",
                    SO_FAR(walk));
    if (!type_of(&walk->part.type, &walk->part.type))
        return fail(error, ERROR_INVALID, "'%.*s' points at void", SO_FAR(walk));
    return (!walk->arg.bit_offset && fetch_arg_load(&walk->arg)) ||
           fail(error, ERROR_UNSUPPORTED, "'%s' follows more pointers than a probe can",
                walk->expression);
}

static bool step_to_member(ExpressionWalk *walk, const char *start, GError **error)
{
    g_autofree char *name = g_strndup(start, strspn(start, NAME_CHARACTERS));
    while (type_is_pointer(&walk->part.type))
        if (!follow_pointer(walk, error))
            return false;
    g_autoptr(GString) members = g_string_new(NULL);
    if (!part_enter_member(&walk->part, name, members))
        return fail(error, ERROR_NOT_FOUND, "'%.*s' has no member '%s' (%s%s)", SO_FAR(walk), name,
                    members->len ? "it has " : "none is known", members->str);
    walk->at = start + strlen(name);
    return true;
}

static bool step_to_element(ExpressionWalk *walk, GError **error)
{
    char *end;
    const i64 index = g_ascii_strtoll(walk->at + 1, &end, 0);
    if (end == walk->at + 1 || *end != ']')
        return fail(error, ERROR_INVALID, "the index in '%s' must be a number", walk->expression);
    if (type_is_pointer(&walk->part.type)) {
        if (!follow_pointer(walk, error))
            return false;
        walk->part.offset = (u64)index * type_size(&walk->part.type);
    } else if (!part_enter_element(&walk->part, (u64)index)) {
        return fail(error, ERROR_INVALID, "'%.*s' is neither an array nor a pointer", SO_FAR(walk));
    }
    walk->at = end + 1;
    return true;
}

static bool end_as_sequence(ExpressionWalk *walk, ValueShape shape, GError **error)
{
    Dwarf_Die target;
    const bool is_pointer = type_is_pointer(&walk->part.type);
    const bool has_target = type_of(&walk->part.type, &target);
    const bool has_elements = is_pointer || dwarf_tag(&walk->part.type) == DW_TAG_array_type;
    if (shape == SHAPE_ARRAY && !has_elements)
        return fail(error, ERROR_INVALID, "'%s' is neither an array nor a pointer",
                    walk->expression);
    if (shape == SHAPE_STRING && (!has_elements || (has_target && type_size(&target) != 1)))
        return fail(
            error, ERROR_INVALID,
            "'%s' is not a string, as it is neither an array of characters nor a pointer to them",
            walk->expression);
    if (is_pointer && has_target)
        return follow_pointer(walk, error);
    return locate_part(walk, 1, error) &&
           ((is_pointer ? fetch_arg_load(&walk->arg) : walk->arg.load_count) ||
            fail(error, ERROR_UNSUPPORTED, "'%s' is not in memory there", walk->expression));
}

static bool end_as_number(ExpressionWalk *walk, GError **error)
{
    const TypePart *part = &walk->part;
    FetchArg *arg = &walk->arg;
    u64 size = type_size(&walk->part.type);
    if (!size || size > sizeof(u64) || (size & (size - 1)) ||
        dwarf_tag(&walk->part.type) == DW_TAG_array_type)
        return fail(error, ERROR_INVALID,
                    "'%s' is not a number (name a member or an element, or add a type such as "
                    ":string or :u32[4])",
                    walk->expression);
    if (!locate_part(walk, size, error))
        return false;
    arg->is_signed = type_is_signed(&walk->part.type);
    arg->bit_offset += part->bit_offset;
    arg->bit_count = part->bit_count ?: arg->bit_offset ? (u32)(8 * size) : 0;
    arg->size = arg->bit_offset + arg->bit_count > 8 * size ? sizeof(u64) : (u32)size;
    if (walk->program->file->header.e_ident[EI_DATA] == ELFDATA2MSB && arg->load_count &&
        (u64)arg->bit_offset + arg->bit_count > 8 * size) {
        /* A packed field runs on into the next bytes, which are the wider number's low ones. */
        arg->bit_offset += (u32)(8 * (sizeof(u64) - size));
        arg->size = sizeof(u64);
    }
    return true;
}

bool variable_fetch_arg(Program *program, const CodeSite *site, const char *expression,
                        ValueShape shape, FetchArg *arg, GError **error)
{
    ExpressionWalk walk = {
        .program = program, .site = site, .expression = expression, .at = expression};
    bool is_right = find_variable(&walk, error);
    while (is_right && *walk.at)
        is_right = *walk.at == '['   ? step_to_element(&walk, error)
                   : *walk.at == '.' ? step_to_member(&walk, walk.at + 1, error)
                   : g_str_has_prefix(walk.at, "->")
                       ? step_to_member(&walk, walk.at + 2, error)
                       : fail(error, ERROR_INVALID,
                              "'%s' is not a variable followed by ->, . or [N]", expression);
    if (!is_right || !(shape == SHAPE_NUMBER ? end_as_number(&walk, error)
                                             : end_as_sequence(&walk, shape, error)))
        return false;
    *arg = walk.arg;
    return fetch_arg_can_be_fetched(arg) ||
           fail(error, ERROR_UNSUPPORTED,
                "'%s' would have to be computed there, which probes cannot do (try another line)",
                expression);
}
