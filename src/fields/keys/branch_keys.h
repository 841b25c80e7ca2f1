/* The registry's keys for basic blocks, and for the branches that led to a sample. */
#pragma once

#include "fields/field.h"

/* "[a.c:10 -> a.c:14]" */
FieldWriter write_block_range;
FieldMeasure measure_block_cycles;
/* Instructions for each cycle; nothing for a block whose code cannot be read. */
FieldMeasure measure_block_instructions;

FieldMeasure measure_predictions, measure_aborts, measure_history_cycles;

/* With NEEDS_HISTORY, a sample's raw data has one of these for each branch, newest first. */
static inline u32 history_length(Bytes raw)
{
    return (u32)(raw.size / sizeof(BranchCounts));
}

static inline const BranchCounts *history_branch(Bytes raw, u32 index)
{
    return (const BranchCounts *)raw.data + index;
}

/* The sums over all of a history's branches. */
Mean history_cycles(Bytes raw);
