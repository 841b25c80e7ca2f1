/* The types of variables, as DWARF has them. */
#pragma once

#include "symbols/dwarf/die.h"

/* Of a variable, a member, or what a pointer or array has; without typedefs and qualifiers. False
 * for void. The two may be the same. */
bool type_of(Dwarf_Die *entry, Dwarf_Die *type);

/* 0 if unknown. */
u64 type_size(Dwarf_Die *type);
/* References count. */
bool type_is_pointer(Dwarf_Die *type);
bool type_is_signed(Dwarf_Die *type);
/* The declared type of a variable, much as C would have it. */
void type_write_name(Dwarf_Die *variable, GString *out);

/* Some of an object's bytes. */
typedef struct {
    Dwarf_Die type;
    u64 offset;
    u32 dimension;             /* of an array: how many have been indexed */
    u32 bit_count, bit_offset; /* 0: all */
} TypePart;

/* If there is none of that name, those that there are will have been added to `others`. */
bool part_enter_member(TypePart *part, const char *name, GString *others);
bool part_enter_element(TypePart *part, u64 index);

/* Appends the way to the byte at `offset`, as "[].count" and as "[3].count". It stops at a union or
 * a bit-field, where it could be several. */
void type_write_path(Dwarf_Die *type, u64 offset, GString *path, GString *exact_path);
