/* The places that a point stands for. */
#pragma once

#include "base/error.h"
#include "probe/matching.h"
#include "symbols/program/sdt_markers.h"

typedef struct {
    CodeSite site;
    const char *name;             /* those that share one share an event */
    const FunctionCopy *function; /* if it was found by that */
    SdtMarker marker;             /* likewise */
} ProbeSite;

/* Never empty. It tells of copies that cannot be probed as was asked. */
GArray *probe_sites(const ProbeTarget *target, const ProbePoint *point, const char *source_root,
                    Teller *tell, GError **error);

/* Refuses `purpose` if the program is for x86-64, and its instructions cannot be decoded. */
bool probe_check_decoder(const Program *program, const char *purpose, GError **error);
