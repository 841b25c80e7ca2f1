/* From the arguments that a user names to what the kernel is to fetch at one place. */
#pragma once

#include "probe/name_filter.h"
#include "probe/sites.h"

typedef struct {
    CodeSite site;       /* after the prologue, if they are not there before */
    GString *text;       /* "NAME=FETCH:TYPE ..." */
    GString *signature;  /* equal for all that can be one event's */
    GPtrArray *failures; /* a GError or NULL, for each that was named */
    guint lost_operands; /* of a marker */
} Fetches;

void fetches_init(Fetches *fetches, const ProbeTarget *target, const ProbePoint *point,
                  const ProbeSite *probe_site);
void fetches_clear(Fetches *fetches);
bool fetches_lack_some(const Fetches *fetches);

/* A variable that could be fetched at a site, with its type. */
typedef struct {
    char *type;
    const char *name;
} AvailableVariable;

typedef struct {
    const NameFilter *names;
    bool with_globals;
} VariableFilter;

GArray *fetches_available(const ProbeTarget *target, const CodeSite *site,
                          const VariableFilter *filter);
