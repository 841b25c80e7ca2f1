/* The layout of a program's type, without typedefs and qualifiers. It never changes once it has
 * been read, and lasts as long as its binary. */
#pragma once

#include "base/types.h"

typedef enum {
    TYPE_SCALAR,
    TYPE_POINTER,
    TYPE_RECORD, /* a structure, class, union or Rust enum; its members may overlap */
    TYPE_ARRAY,  /* of all its dimensions, laid end to end */
    TYPE_FUNCTION,
    TYPE_INCOMPLETE,
} TypeKind;

typedef struct TypeLayout TypeLayout;

typedef struct {
    const char *name;      /* NULL for a base class or an anonymous member */
    const char *type_name; /* as it was declared */
    const TypeLayout *type;
    u64 offset, size; /* of a bit-field, the bytes that it has bits in */
    u32 bit_count;
    bool is_open_ended;
} TypeMember;

/* Names are safe to print. */
struct TypeLayout {
    TypeKind kind;
    const char *name;
    u64 size;
    u64 identity;       /* the same for each compilation unit's copy of the type */
    bool is_open_ended; /* it is, or ends in, an array that may be longer than it is declared */
    u32 member_count;
    const TypeMember *members;
    const TypeLayout *element; /* of an array; it has a size */
    /* Rust's vectors declare their buffer as bytes. This is the record that knows better. */
    bool has_untyped_buffer;
};

static inline bool layout_equal(const TypeLayout *a, const TypeLayout *b)
{
    return a->identity == b->identity;
}

static inline bool layout_is_scalar(const TypeLayout *type)
{
    return type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER;
}

static inline bool type_member_covers(const TypeMember *member, u64 offset)
{
    return offset >= member->offset &&
           (offset - member->offset < member->size || member->is_open_ended);
}

#define FOR_EACH_MEMBER(member, type)                \
    for (const TypeMember *member = (type)->members; \
         member && member < (type)->members + (type)->member_count; member++)

/* How well an access of `size` bytes suits what is at its offset. */
typedef enum { FIT_NONE, FIT_PARTLY, FIT_EXACTLY } Fit;

Fit layout_fit(const TypeLayout *type, u64 offset, u32 size);
Fit type_member_fit(const TypeMember *member, u64 offset, u32 size);

/* Whether there is an `inner` at the offset, at any depth. */
bool layout_holds(const TypeLayout *type, u64 offset, const TypeLayout *inner);

/* An array within a type. */
typedef struct {
    u64 start, element_size;
} InnerArray;

/* Finds the outermost array at the offset whose elements can be `stride` bytes apart. */
bool layout_find_array(const TypeLayout *type, u64 offset, u64 stride, InnerArray *array);

/* Appends the field that an access is to, as in "stats.slots[].count". Members that overlap and
 * suit it equally are written as "{a|b}". */
void layout_write_field(const TypeLayout *type, u64 offset, u32 size, GString *out);

/* Whether `typed` is the type's name, with or without its keyword, namespaces and template
 * arguments. */
bool layout_is_called(const TypeLayout *type, const char *typed);
