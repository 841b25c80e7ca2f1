/*
 * The grammar of what follows -e, with no regard to which events exist:
 *
 *     list   item, item ...
 *     item   event  |  NAME{event, event ...}:MODIFIERS
 *     event  NAME  |  NAME/term, term=VALUE .../MODIFIERS
 *
 * A name keeps its colons, since "a:b" may be a tracepoint or an event with a modifier.
 */
#pragma once

#include "base/arena.h"

/* A piece of the text, and its offset. `text` is NULL if it is absent. */
typedef struct {
    const char *text;
    size_t at;
} Token;

typedef struct Term {
    Token name, value;
    struct Term *next;
} Term;

typedef struct EventSyntax {
    Token whole, name, modifiers;
    Token inside; /* what is between the slashes */
    Term *terms;
    struct EventSyntax *next;
} EventSyntax;

typedef struct ItemSyntax {
    Token name, modifiers; /* of a group, whose name may be empty */
    EventSyntax *events;
    struct ItemSyntax *next;
} ItemSyntax;

/* The results are allocated in the arena. Errors have a caret at the place. */
ItemSyntax *syntax_parse_list(const char *text, Arena *arena, GError **error);
bool syntax_parse_terms(const char *text, Arena *arena, Term **terms, GError **error);
