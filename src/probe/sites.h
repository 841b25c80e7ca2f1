/* Finds the code sites that a probe point stands for. */
#pragma once

#include "probe/matching.h"
#include "symbols/program/sdt_markers.h"

typedef struct {
    CodeSite site;
    const char *name;             /* sites with the same name share an event */
    const FunctionCopy *function; /* if the site was found by function */
    SdtMarker marker;             /* if the site was found by marker */
} ProbeSite;

/* Returns at least one ProbeSite, or NULL. Warns of copies that cannot be probed as was asked. */
GArray *probe_sites(const ProbeTarget *target, const ProbePoint *point, const char *source_root,
                    MessageFunction *notify, GError **error);

/* Refuses `purpose` if the program is for x86-64, and its instructions cannot be decoded. */
bool probe_check_decoder(const Program *program, const char *purpose, GError **error);

/* The kernel would take Thumb code, or a constant among the code, for A32 and corrupt it. */
bool probe_check_arm_code(const ProbeTarget *target, u64 address, GError **error);
