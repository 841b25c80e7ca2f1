#include "symbols/types/type_reader.h"

#include "base/intern.h"
#include "base/text.h"
#include "symbols/dwarf/variable_type.h"
#include "symbols/types/type_names.h"

/* These bound every walk over a type, whatever the DWARF says. */
enum { DEEPEST_TYPE = 64, MOST_PARTS = 1 << 17 };

typedef struct {
    TypeLayout type; /* first, so that it leads to the rest */
    Dwarf_Die entry;
    bool is_read, has_target;
    const TypeLayout *target;
    u32 height, parts;
} ReadType;

struct TypeReader {
    InternTable *types; /* ReadType, by the addresses of its DIE and of the typedef that names it */
    InternTable *aliases; /* a set of an identity and a typedef's name */
    TypeNames *names;
    Arena arena;
    unsigned depth;
};

TypeReader *type_reader_new(DebugInfo *info)
{
    TypeReader *reader = g_new(TypeReader, 1);
    *reader = (TypeReader){.types = intern_table_new(sizeof(ReadType)),
                           .aliases = intern_table_new(0),
                           .names = type_names_new(info)};
    return reader;
}

void type_reader_free(TypeReader *reader)
{
    intern_table_free(reader->types);
    intern_table_free(reader->aliases);
    type_names_free(reader->names);
    arena_clear(&reader->arena);
    g_free(reader);
}

static u64 mix(u64 identity, const char *name, u64 number)
{
    const u64 parts[] = {identity, name ? intern_hash_bytes(name, strlen(name)) : 0, number};
    return intern_hash(parts, sizeof parts);
}

static const char *declared_name(TypeReader *reader, Dwarf_Die *user, const char *suffix)
{
    g_autoptr(GString) name = g_string_new(NULL);
    type_write_name(user, name);
    return arena_strdup(&reader->arena, g_string_append(name, suffix)->str);
}

static const char *name_of(TypeReader *reader, Dwarf_Die *entry, const char *alias)
{
    const int tag = dwarf_tag(entry);
    const char *own = type_names_qualify(reader->names, entry);
    if (!own && (type_is_pointer(entry) || tag == DW_TAG_array_type))
        return declared_name(reader, entry, tag == DW_TAG_array_type ? "[]" : "*");
    const char *keyword = tag == DW_TAG_structure_type     ? "struct "
                          : tag == DW_TAG_class_type       ? "class "
                          : tag == DW_TAG_union_type       ? "union "
                          : tag == DW_TAG_enumeration_type ? "enum "
                                                           : "";
    g_autofree char *name = g_strconcat(own || !alias ? keyword : "", own ?: alias ?: "{...}", NULL);
    return text_printable(&reader->arena, name);
}

/* False if the part is one too many, or is the type that is being read. */
static bool take_part(ReadType *whole, const TypeLayout *type)
{
    const ReadType *part = (const ReadType *)type;
    if (!part || !part->is_read || part->height >= DEEPEST_TYPE ||
        whole->parts + part->parts >= MOST_PARTS)
        return false;
    whole->height = MAX(whole->height, part->height + 1);
    whole->parts += part->parts + 1;
    return true;
}

static void add_member(TypeReader *reader, ReadType *record, Dwarf_Die *entry, GArray *members)
{
    TypePart part;
    const TypeLayout *type =
        part_of_member(entry, &part) ? type_reader_type_of(reader, entry) : NULL;
    if (!take_part(record, type))
        return;
    const char *name = die_string(entry, DW_AT_name);
    const bool is_tag = !name && dwarf_hasattr(entry, DW_AT_artificial); /* of a Rust enum */
    ARRAY_ADD(TypeMember, members,
              .name = name     ? text_printable(&reader->arena, name)
                      : is_tag ? "<tag>"
                               : NULL,
              .type_name = declared_name(reader, entry, ""), .type = type,
              .offset = part.offset + part.bit_offset / 8,
              .size = part.bit_count ? (part.bit_offset % 8 + part.bit_count + 7) / 8 : type->size,
              .bit_count = part.bit_count);
}

static void add_members(TypeReader *reader, ReadType *record, Dwarf_Die *parent, GArray *members)
{
    FOR_EACH_CHILD(entry, parent) {
        const int tag = dwarf_tag(entry), outer = dwarf_tag(parent);
        if (tag == DW_TAG_variant_part ? parent == &record->entry
                                       : tag == DW_TAG_variant && outer == DW_TAG_variant_part)
            add_members(reader, record, entry, members);
        else
            add_member(reader, record, entry, members);
    }
}

static int compare_offsets(const void *a, const void *b)
{
    return COMPARE(((const TypeMember *)a)->offset, ((const TypeMember *)b)->offset);
}

/* Only the last member can run on. One of an undescribed class lasts until the next. */
static void bound_members(TypeLayout *type, GArray *members)
{
    FOR_EACH(TypeMember, member, members) {
        const u64 end = member + 1 < member_end ? member[1].offset : type->size;
        if (member->type->kind == TYPE_INCOMPLETE)
            member->size = saturating_subtract(end, member->offset);
        member->is_open_ended = member->type->is_open_ended && member + 1 == member_end;
        type->is_open_ended = member->is_open_ended;
        type->identity = mix(type->identity, member->name, member->offset);
    }
}

static void read_record(TypeReader *reader, ReadType *record)
{
    TypeLayout *type = &record->type;
    g_autoptr(GArray) members = ARRAY_OF(TypeMember);
    add_members(reader, record, &record->entry, members);
    array_sort_if_needed(members, compare_offsets);
    bound_members(type, members);
    type->kind = TYPE_RECORD;
    type->member_count = members->len;
    if (members->len)
        type->members =
            arena_copy(&reader->arena, members->data, members->len * sizeof(TypeMember));
    type->has_untyped_buffer = g_str_has_prefix(type->name, "struct alloc::raw_vec::RawVec<");
}

/* libdw gives no size for an array of a class that another unit describes. */
static u64 count_elements(Dwarf_Die *array)
{
    u64 count = 1;
    FOR_EACH_CHILD(range, array)
        count *= dwarf_hasattr(range, DW_AT_upper_bound) ? die_number(range, DW_AT_upper_bound) + 1
                                                         : die_number(range, DW_AT_count);
    return count;
}

static void read_array(TypeReader *reader, ReadType *array)
{
    const TypeLayout *element = type_reader_type_of(reader, &array->entry);
    if (!take_part(array, element) || !element->size)
        return;
    const u64 count = count_elements(&array->entry);
    array->type.kind = TYPE_ARRAY;
    array->type.element = element;
    array->type.size = count * element->size;
    array->type.is_open_ended = count <= 1;
}

static void read_type(TypeReader *reader, ReadType *read, const char *alias)
{
    Dwarf_Die *entry = &read->entry;
    TypeLayout *type = &read->type;
    const int tag = dwarf_tag(entry);
    *type = (TypeLayout){.kind = TYPE_INCOMPLETE, .name = name_of(reader, entry, alias)};
    /* Units differ on whether a class is a struct, and on the typedefs in a pointer's name. */
    const char *tag_name = type_names_qualify(reader->names, entry) ?: alias;
    if (tag == DW_TAG_array_type) {
        read_array(reader, read);
    } else if (tag == DW_TAG_subroutine_type) {
        type->kind = TYPE_FUNCTION;
    } else if (!dwarf_hasattr(entry, DW_AT_declaration)) {
        type->size = type_size(entry);
        if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type)
            read_record(reader, read);
        else if (type->size)
            type->kind = type_is_pointer(entry) ? TYPE_POINTER : TYPE_SCALAR;
    }
    type->identity = mix(type->identity, tag_name ?: type->name, type->size);
    read->is_read = true;
}

static GString *alias_key(const TypeLayout *type, const char *name)
{
    return g_string_append(g_string_new_len((const char *)&type->identity, sizeof(u64)), name);
}

bool type_reader_knows_alias(const TypeReader *reader, const TypeLayout *type, const char *name)
{
    g_autoptr(GString) key = alias_key(type, name);
    return intern_find(reader->aliases, key->str, key->len);
}

static bool is_qualifier(int tag)
{
    return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
           tag == DW_TAG_atomic_type;
}

static const TypeLayout *type_at(TypeReader *reader, Dwarf_Die *entry, const char *alias)
{
    alias = type_is_pointer(entry) || dwarf_hasattr(entry, DW_AT_name) ? NULL : alias;
    const void *key[] = {entry->addr, alias};
    ReadType *read = intern(reader->types, (const void *)key, sizeof key);
    if (!read->entry.addr) {
        read->entry = *entry;
        read_type(reader, read, alias);
    }
    return &read->type;
}

const TypeLayout *type_reader_complete(TypeReader *reader, const TypeLayout *type)
{
    Dwarf_Die *entry = &((ReadType *)type)->entry;
    Dwarf_Die *definition =
        type->kind == TYPE_INCOMPLETE && dwarf_tag(entry) == DW_TAG_structure_type
            ? type_names_find_tag(reader->names, entry)
            : NULL;
    return definition ? type_at(reader, definition, NULL) : type;
}

/* `alias` is the nearest typedef, which names a type that has no name of its own. */
static const TypeLayout *follow(TypeReader *reader, Dwarf_Die *user, const char *alias)
{
    Dwarf_Die entry, described;
    if (!die_follow(user, DW_AT_type, &entry) || reader->depth > 4 * DEEPEST_TYPE)
        return NULL;
    const int tag = dwarf_tag(&entry);
    const char *own = tag == DW_TAG_typedef ? die_string(&entry, DW_AT_name) : NULL;
    reader->depth++;
    const TypeLayout *type;
    if (own || is_qualifier(tag)) {
        type = follow(reader, &entry, own ?: alias);
    } else {
        if (die_follow(&entry, DW_AT_signature, &described))
            entry = described;
        else if (dwarf_hasattr(&entry, DW_AT_declaration))
            entry = *(type_names_find_definition(reader->names, &entry) ?: &entry);
        type = type_at(reader, &entry, alias);
    }
    reader->depth--;
    g_autoptr(GString) key = type && own ? alias_key(type, own) : NULL;
    if (key)
        intern(reader->aliases, key->str, key->len);
    return type;
}

const TypeLayout *type_reader_type_of(TypeReader *reader, Dwarf_Die *entry)
{
    return follow(reader, entry, NULL);
}

/* An untyped buffer's record has its element as its first template argument. */
static Dwarf_Die *first_argument(Dwarf_Die *record, Dwarf_Die *argument)
{
    FOR_EACH_CHILD(child, record) {
        *argument = *child;
        if (dwarf_tag(child) == DW_TAG_template_type_parameter)
            return argument;
    }
    return record;
}

const TypeLayout *type_reader_target(TypeReader *reader, const TypeLayout *type)
{
    ReadType *read = (ReadType *)type;
    Dwarf_Die argument;
    if (!read->has_target)
        read->target = type_reader_type_of(reader, type->has_untyped_buffer
                                                       ? first_argument(&read->entry, &argument)
                                                       : &read->entry);
    read->has_target = true;
    return read->target;
}
