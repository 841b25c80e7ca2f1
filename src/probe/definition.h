/* A probe as the kernel accepts and lists it: "p:GROUP/EVENT PLACE ARGUMENTS". */
#pragma once

#include "base/types.h"

/* The kernel's limit on the length of a group's name, and of an event's. */
enum { LONGEST_PROBE_NAME = 63 };

typedef enum { PROBE_USER, PROBE_KERNEL, PROBE_KIND_COUNT } ProbeKind;

typedef struct {
    ProbeKind kind;
    bool is_return;
    char *group, *event;
    char *place;     /* "PATH:0xOFFSET", or in the kernel "[MODULE:]SYMBOL+OFFSET" */
    char *arguments; /* "NAME=FETCH:TYPE ...", perhaps empty */
} ProbeDefinition;

ProbeDefinition *probe_definition_copy(const ProbeDefinition *definition);
void probe_definition_free(ProbeDefinition *definition);

char *probe_definition_text(const ProbeDefinition *definition);
/* NULL if the line is not a definition. */
ProbeDefinition *probe_definition_parse(ProbeKind kind, const char *line);

/* "GROUP:EVENT", which is how -e names it. */
char *probe_definition_name(const ProbeDefinition *definition);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProbeDefinition, probe_definition_free)
