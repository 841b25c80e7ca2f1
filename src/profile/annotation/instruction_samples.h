/* How a function's samples fall on its instructions and source lines. */
#pragma once

#include "profile/annotation/annotation.h"

typedef struct {
    enum { UNIT_PERCENT, UNIT_SAMPLES, UNIT_PERIOD } unit;
    bool is_global;   /* shares are of the whole table, and not of the function */
    bool counts_hits; /* shares are of samples, and not of their periods */
} PercentType;

enum { KINDS_OF_SHARE = 4 };

static inline void measure_next_share(PercentType *measure)
{
    measure->is_global ^= measure->counts_hits;
    measure->counts_hits = !measure->counts_hits;
}

/* A row for each instruction, and then for each source line. A column of Self for each of a table's
 * events, which as many columns of Children may precede. */
typedef struct {
    const Histogram *histogram;
    const HistogramTable *table;
    u32 members, columns;
    u32 first_line_row;
    Weight *rows; /* follow `of_function`, in the same allocation */
    Weight of_function[];
} InstructionSamples;

/* Self alone. `function` may be NULL, if it has no samples. */
InstructionSamples *instruction_samples_new(const Annotation *annotation,
                                            const HotFunction *function, const Histogram *histogram,
                                            const HistogramTable *table);

/* Children and Self. A row's Children are the samples whose stacks pass through it, each counted
 * once however deep it recurses. A source line's include the code that is inlined there. */
InstructionSamples *instruction_samples_with_children(const Annotation *annotation,
                                                      const Histogram *histogram,
                                                      const HistogramTable *table);

static inline void instruction_samples_free(InstructionSamples *counts)
{
    g_free(counts);
}

static inline bool instruction_samples_have_children(const InstructionSamples *counts)
{
    return counts->columns > counts->members;
}

/* The origin must have a file. */
static inline u32 instruction_samples_line_row(const InstructionSamples *counts,
                                               const Origin *origin)
{
    return counts->first_line_row + origin->line_index;
}

static inline Weight instruction_samples_at(const InstructionSamples *counts, u32 row, u32 column)
{
    return counts->rows[(size_t)row * counts->columns + column];
}

/* The number of samples in the function, over all the table's events. */
static inline u64 instruction_samples_total(const InstructionSamples *counts)
{
    u64 samples = 0;
    for (u32 member = 0; member < counts->members; member++)
        samples += counts->of_function[member].samples;
    return samples;
}

/* Beside Children, a local share of Self is also of the function's Children. */
double instruction_samples_percent(const InstructionSamples *counts, Weight weight, u32 column,
                                   const PercentType *measure);

/* Fills the empty `ranking` with the u32 indexes of the instructions that have samples, hottest
 * first. */
void instruction_samples_rank(const InstructionSamples *counts, const Annotation *annotation,
                              GArray *ranking);

typedef struct {
    const Origin *origin;
    Weight weight; /* of the first column */
} HotLine;

/* The source lines that have samples, hottest first. */
GArray *instruction_samples_by_line(const InstructionSamples *counts, const Annotation *annotation);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(InstructionSamples, instruction_samples_free)
