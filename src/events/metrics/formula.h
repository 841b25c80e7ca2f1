/* The arithmetic of a metric, as the kernel's tables write it. */
#pragma once

#include "base/arena.h"

typedef struct Formula Formula;

/* Resolves the names in a formula. Formulas that are parsed in one scope share its limits. */
typedef struct FormulaScope {
    /* `function` is NULL for a plain name, "#" for a constant, or such as "has_event". */
    const Formula *(*look_up)(struct FormulaScope *scope, const char *function, const char *name,
                              GError **error);
    Arena *arena;
    unsigned nesting, size;
} FormulaScope;

/* Folds constants, so that a branch not taken needs no events. */
const Formula *formula_parse(const char *text, FormulaScope *scope, GError **error);
const Formula *formula_number(FormulaScope *scope, double number);
const Formula *formula_event(FormulaScope *scope, const char *event);

/* Adds each event that is not in `events` yet. The strings are interned. */
void formula_list_events(const Formula *formula, GPtrArray *events);

typedef double EventValue(const void *context, const char *event);
/* NaN if it needs a value that is NaN, or divides by zero. */
double formula_evaluate(const Formula *formula, EventValue *value_of, const void *context);
