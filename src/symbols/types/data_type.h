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

typedef struct DataType DataType;

typedef struct {
    const char *name;      /* NULL for a base class or an anonymous member */
    const char *type_name; /* as it was declared */
    const DataType *type;
    u64 offset, size; /* of a bit-field, the bytes that it has bits in */
    u32 bit_count;
    bool is_open_ended;
} DataMember;

/* Names are safe to print. */
struct DataType {
    TypeKind kind;
    const char *name;
    u64 size;
    u64 identity;       /* the same for each compilation unit's copy of the type */
    bool is_open_ended; /* it is, or ends in, an array that may be longer than it is declared */
    u32 member_count;
    const DataMember *members;
    const DataType *element; /* of an array; it has a size */
    /* Rust's vectors declare their buffer as bytes. This is the record that knows better. */
    bool has_untyped_buffer;
};

static inline bool data_type_equal(const DataType *a, const DataType *b)
{
    return a->identity == b->identity;
}

static inline bool data_type_is_scalar(const DataType *type)
{
    return type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER;
}

static inline bool data_member_covers(const DataMember *member, u64 offset)
{
    return offset >= member->offset &&
           (offset - member->offset < member->size || member->is_open_ended);
}

#define FOR_EACH_MEMBER(member, type)                \
    for (const DataMember *member = (type)->members; \
         member && member < (type)->members + (type)->member_count; member++)

/* How well an access of `size` bytes suits what is at its offset. */
typedef enum { FIT_NONE, FIT_PARTLY, FIT_EXACTLY } Fit;

Fit data_type_fit(const DataType *type, u64 offset, u32 size);
Fit data_member_fit(const DataMember *member, u64 offset, u32 size);

/* Whether there is an `inner` at the offset, at any depth. */
bool data_type_holds(const DataType *type, u64 offset, const DataType *inner);

/* An array within a type. */
typedef struct {
    u64 start, element_size;
} InnerArray;

/* Finds the outermost array at the offset whose elements can be `stride` bytes apart. */
bool data_type_find_array(const DataType *type, u64 offset, u64 stride, InnerArray *array);

/* Appends the field that an access is to, as in "stats.slots[].count". Members that overlap and
 * suit it equally are written as "{a|b}". */
void data_type_write_field(const DataType *type, u64 offset, u32 size, GString *out);

/* Whether `typed` is the type's name, with or without its keyword, namespaces and template
 * arguments. */
bool data_type_is_called(const DataType *type, const char *typed);
