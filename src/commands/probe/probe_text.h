/* What `probe` shows. */
#pragma once

#include "probe/name_filter.h"
#include "probe/target.h"

/* Each takes ProbeDefinitions. */
void probe_text_write_list(const GPtrArray *definitions, bool is_json, GString *out);
void probe_text_write_added(const GPtrArray *definitions, bool is_dry, GString *out);
void probe_text_write_definitions(const GPtrArray *definitions, GString *out);

void probe_text_write_functions(const ProbeTarget *subject, const NameFilter *filter,
                                bool demangles, GString *out);
bool probe_text_write_lines(const ProbeTarget *subject, const char *spec, const char *source_root,
                            GString *out, GError **error);

typedef struct {
    const NameFilter *filter;
    const char *source_root;
    bool with_globals;
} VariableListing;

bool probe_text_write_variables(const ProbeTarget *subject, const char *spec,
                                const VariableListing *listing, GString *out, GError **error);
