/* Turns the arguments that a user names into the kernel's fetch arguments for one site. */
#pragma once

#include "probe/sites.h"

typedef struct {
    CodeSite site;       /* moved past the prologue, if an argument needs that */
    GString *text;       /* "NAME=FETCH:TYPE ..." */
    GString *signature;  /* equal for sites that can share an event */
    GPtrArray *failures; /* a GError or NULL for each argument that was named */
    bool lacks_some;     /* one of those is an error */
    guint lost_operands; /* how many of an SDT marker's operands cannot be read */
} Fetches;

void fetches_init(Fetches *fetches, const ProbeTarget *target, const ProbePoint *point,
                  const ProbeSite *probe_site);
void fetches_clear(Fetches *fetches);
