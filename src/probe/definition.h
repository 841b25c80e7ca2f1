/* A probe as the kernel accepts and lists it: "p:GROUP/EVENT PLACE ARGUMENTS". */
#pragma once

#include "base/types.h"

/* The kernel's limit on the length of a group's name, and of an event's. */
enum { LONGEST_PROBE_NAME = 63 };

typedef enum { PROBE_USER, PROBE_KERNEL, PROBE_KIND_COUNT } ProbeKind;

/* A plain value. In an array, its strings are interned. */
typedef struct {
    ProbeKind kind;
    bool is_return;
    bool is_optional;     /* one of several sites in the kernel, which refuses some places */
    unsigned most_active; /* calls that a return probe in the kernel can follow at once; or 0 */
    const char *group, *event;
    const char *place;     /* "PATH:0xOFFSET", or in the kernel "[MODULE:]SYMBOL+OFFSET" */
    const char *arguments; /* "NAME=FETCH:TYPE ...", perhaps empty */
    const char *function;  /* which of its aliases was asked for; or NULL */
} ProbeDefinition;

void probe_definitions_add(GArray *definitions, ProbeDefinition definition);
/* Adds the definition on a line in the kernel's syntax, if it has one. */
void probe_definitions_parse(GArray *definitions, ProbeKind kind, const char *line);

char *probe_definition_text(const ProbeDefinition *definition);
/* "GROUP:EVENT", which is how -e names it. */
char *probe_definition_name(const ProbeDefinition *definition);
