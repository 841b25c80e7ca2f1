/* Reads the attributes of a DWARF entry (DIE). One that is missing comes from the DIE's origin. */
#pragma once

#include "base/types.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define FOR_EACH_CHILD(child, parent)                                                          \
    for (Dwarf_Die child##_at, *child = dwarf_child(parent, &child##_at) ? NULL : &child##_at; \
         child; child = dwarf_siblingof(child, child) ? NULL : child)

static inline const char *die_string(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static inline u32 die_number(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &value);
    return (u32)value;
}

/* Returns `target`, or NULL if there is no such reference. `entry` and `target` may be the same. */
static inline Dwarf_Die *die_follow(Dwarf_Die *entry, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, name, &attribute), target);
}
