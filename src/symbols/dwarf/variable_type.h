/* The types of variables, from DWARF. */
#pragma once

#include "symbols/dwarf/die.h"

/* The type of a variable, member, pointer target or array element, without typedefs and qualifiers.
 * False for void. `entry` and `type` may be the same. */
bool type_of(Dwarf_Die *entry, Dwarf_Die *type);

/* 0 if unknown. */
u64 type_size(Dwarf_Die *type);
/* Also true of references. */
bool type_is_pointer(Dwarf_Die *type);
bool type_is_signed(Dwarf_Die *type);
/* Appends a variable's declared type, roughly in C's syntax. */
void type_write_name(Dwarf_Die *variable, GString *out);

/* A member or element of an object. */
typedef struct {
    Dwarf_Die type;
    u64 offset;
    u32 dimension;             /* for an array: how many dimensions have been indexed */
    u32 bit_count, bit_offset; /* 0 unless it is a bit-field */
} TypePart;

/* Sets the type and offset of a data member or base class. False for any other child of a type. */
bool part_of_member(Dwarf_Die *member, TypePart *part);
/* If there is no such member, appends the names of the existing ones to `others`. */
bool part_enter_member(TypePart *part, const char *name, GString *others);
bool part_enter_element(TypePart *part, u64 index);

/* Appends the access path to the byte at `offset`, as "[].count" and as "[3].count". Stops at a
 * union or bit-field where the byte belongs to several members. */
void type_write_path(Dwarf_Die *type, u64 offset, GString *path, GString *exact_path);
