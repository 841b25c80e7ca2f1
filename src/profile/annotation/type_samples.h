/* How a table's samples fall on data types and their fields. */
#pragma once

#include "fields/keys/type_keys.h"
#include "profile/annotation/hot_functions.h"

/* The samples of one event that touched the same bytes. */
typedef struct {
    u64 offset;
    u32 size, member; /* the latter is the event's index in its table */
    Weight weight;
} FieldSamples;

typedef struct {
    const Binary *binary;
    DataAccess first; /* has the type */
    GArray *fields;   /* FieldSamples */
    Weight weight;    /* of the first event */
    u64 samples;      /* of all events */
} HotType;

typedef struct {
    const char *mnemonic;
    u64 known, unknown; /* samples */
} MnemonicSamples;

typedef struct {
    const Histogram *histogram;
    const HistogramTable *table;
    GPtrArray *types; /* HotType, hottest first */
    u64 samples, by_outcome[TYPE_OUTCOME_COUNT];
    GArray *mnemonics; /* MnemonicSamples, most samples first */
} TypeSamples;

/* With `function`, counts only the functions that hot_functions_called finds. */
TypeSamples *type_samples_new(const Histogram *histogram, const HistogramTable *table,
                              const char *function);
void type_samples_free(TypeSamples *samples);

u64 type_samples_unknown(const TypeSamples *samples);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TypeSamples, type_samples_free)
