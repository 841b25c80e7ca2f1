/* The keys that name the type and the field that a sample's instruction touches. */
#pragma once

#include "fields/field.h"
#include "symbols/types/access_finder.h"

/* For a sample's own place. `access` is the sample's, or NULL if the profile has none. */
DataAccess sampled_data_access(const Place *place, const Event *event, const NamedAccess *access);

typedef struct {
    const char *name, *explanation;
} OutcomeWords;

const OutcomeWords *type_outcome_words(TypeOutcome outcome);

/* As "struct node +0x18 (stats.hits)", or "(unknown: void pointer)". `no_field` stands in for the
 * field of a type that has none, and may be NULL. */
void data_access_write_offset(const DataAccess *access, const char *no_field, GString *out);

FieldWriter write_data_type, write_type_offset, write_type_cache_line;
