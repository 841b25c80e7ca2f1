/* How diff's default view writes a time or a count, and its change. */
#pragma once

#include "commands/diff/comparison.h"

/* A table has one unit, so that its rows can be compared at a glance. */
typedef struct {
    double time_per_period; /* 0: counts */
    bool is_in_seconds, uses_colour;
} ChangeStyle;

ChangeStyle change_style_for(const Comparison *comparison, const ComparedEvent *compared,
                             bool uses_colour);

void amount_write(const ChangeStyle *style, u64 period, GString *out);

/* "+200%", "new" or "gone" for a significant change, and "same" or "noise" for any other. */
void change_write(const Change *before, const Change *after, GString *out);
/* An escape sequence, or NULL. */
const char *change_colour(const ChangeStyle *style, const Change *before, const Change *after);
