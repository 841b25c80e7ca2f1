/* --known-build-ids: the user's word on which build a path was. */
#pragma once

#include "perfdata/record.h"
#include "symbols/binary.h"

/* Adds "ID PATH,..." to a GHashTable of BuildIds by path. An item may be file://NAME, of a file
 * with such a pair on each line. An OptionParser. */
bool known_build_ids_parse(void *table, const char *text, GError **error);
GHashTable *known_build_ids_new(void);

/* The binary's entry, with the known id if there is one. */
BuildIdRecord known_build_ids_entry(GHashTable *known, const Binary *binary);
