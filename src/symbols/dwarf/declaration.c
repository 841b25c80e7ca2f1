#include "symbols/dwarf/declaration.h"

#include "base/intern.h"
#include "base/text.h"

/* Damaged DIEs may refer to each other in a cycle. */
enum { MOST_REFERENCES = 8, DEEPEST_NESTING = 64 };

static bool is_class(Dwarf_Die *entry)
{
    return dwarf_tag(entry) == DW_TAG_structure_type || dwarf_tag(entry) == DW_TAG_class_type;
}

static Dwarf_Die first_declaration(Dwarf_Die *function)
{
    Dwarf_Die entry = *function, next;
    for (int i = 0; i < MOST_REFERENCES && (die_follow(&entry, DW_AT_abstract_origin, &next) ||
                                            die_follow(&entry, DW_AT_specification, &next));
         i++)
        entry = next;
    return entry;
}

Dwarf_Die declaration_site(Dwarf_Die *function)
{
    Dwarf_Die type;
    if (die_number(function, DW_AT_decl_line) || !die_follow(function, DW_AT_object_pointer, &type))
        return *function;
    for (int i = 0; i < MOST_REFERENCES && die_follow(&type, DW_AT_type, &type); i++)
        if (is_class(&type))
            return type;
    return *function;
}

/* Fills in a DIE's ancestors, from its unit inward, and returns how many there are. A DIE's
 * descendants lie between it and its next sibling, so no other subtree is searched. */
static u32 find_ancestors(Dwarf_Die *entry, Dwarf_Die ancestors[DEEPEST_NESTING])
{
    const Dwarf_Off wanted = dwarf_dieoffset(entry);
    Dwarf_Die at;
    if (!dwarf_diecu(entry, &at, NULL, NULL))
        return 0;
    for (u32 count = 0; count < DEEPEST_NESTING;) {
        Dwarf_Die *parent = &ancestors[count++];
        *parent = at;
        FOR_EACH_CHILD(child, parent) {
            if (dwarf_dieoffset(child) == wanted)
                return count;
            if (dwarf_dieoffset(child) > wanted)
                break;
            at = *child;
        }
        if (at.addr == parent->addr)
            break;
    }
    return 0;
}

static u64 position_of(Dwarf_Die *entry)
{
    return (u64)die_number(entry, DW_AT_decl_line) << 32 | die_number(entry, DW_AT_decl_column);
}

/* Collects the positions of the DIEs with the tag and name of `like`, in a scope and its blocks. */
static void list_positions(Dwarf_Die *scope, Dwarf_Die *like, u32 depth, InternTable *positions)
{
    const char *name = die_string(like, DW_AT_name);
    FOR_EACH_CHILD(child, scope) {
        if (dwarf_tag(child) == DW_TAG_lexical_block && depth < DEEPEST_NESTING) {
            list_positions(child, like, depth + 1, positions);
        } else if (dwarf_tag(child) == dwarf_tag(like) &&
                   !dwarf_hasattr(child, DW_AT_specification) &&
                   g_strcmp0(die_string(child, DW_AT_name), name) == 0) {
            const u64 position = position_of(child);
            *(u64 *)intern(positions, &position, sizeof position) = position;
        }
    }
}

static void write_number(Dwarf_Die *scope, Dwarf_Die *entry, GString *out)
{
    g_autoptr(InternTable) positions = intern_table_new(sizeof(u64));
    list_positions(scope, entry, 0, positions);
    u32 number = 1;
    FOR_EACH_POINTER(u64, position, intern_values(positions))
        number += *position < position_of(entry);
    if (intern_values(positions)->len > 1)
        g_string_append_printf(out, "%s#%u", out->len ? " " : "", number);
}

char *declaration_context(Dwarf_Die *function)
{
    Dwarf_Die chain[DEEPEST_NESTING + 1], entry = first_declaration(function);
    const u32 count = find_ancestors(&entry, chain);
    chain[count] = entry;
    GString *out = g_string_new(NULL);
    for (u32 i = 1, scope = 0; i <= count; i++) {
        if (dwarf_tag(&chain[i]) == DW_TAG_lexical_block)
            continue;
        const char *name = die_string(&chain[i], DW_AT_name);
        /* A template's instances may share one Symbol, so leave out the template arguments. */
        if (name && i < count && !g_str_has_prefix(name, "operator()")) {
            text_add(out, out->len ? "::" : "");
            text_untrusted_bytes(out, name, strcspn(name, "<"));
        }
        if (name ? dwarf_tag(&chain[i]) == DW_TAG_subprogram : is_class(&chain[i]))
            write_number(&chain[scope], &chain[i], out);
        scope = i;
    }
    return g_string_free(out, false);
}

char *declaration_rust_name(Dwarf_Die *function, const char *path)
{
    static const char closure[] = "::{{closure}}";
    const char *name = die_string(function, DW_AT_name), *last = g_strrstr(path, "::");
    if (!name)
        return NULL;
    /* The path of drop_in_place already has its type argument. */
    if (!last || g_str_has_suffix(path, ">"))
        return g_strdup(path);
    g_autoptr(GString) head = g_string_new_len(path, last - path);
    g_autoptr(GString) tail = g_string_new(name);
    Dwarf_Die ancestors[DEEPEST_NESTING], entry = first_declaration(function);
    u32 count = g_str_has_suffix(head->str, closure) ? find_ancestors(&entry, ancestors) : 0;
    for (; count > 1 && g_str_has_suffix(head->str, closure); count--) {
        g_string_truncate(head, head->len - strlen(closure));
        g_string_prepend(tail, "::");
        g_string_prepend(tail, die_string(&ancestors[count - 1], DW_AT_name) ?: "");
    }
    g_autofree char *whole = g_strconcat(head->str, "::", tail->str, NULL);
    return text_dup_printable(whole);
}
