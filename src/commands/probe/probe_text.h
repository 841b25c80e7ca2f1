/* What `probe` prints. */
#pragma once

#include "ui/table/table_output.h"

/* `descriptions` holds the ProbeDescriptions of the ProbeDefinitions in `definitions`. */
void probe_text_write_list(const GArray *descriptions, TableOutput *output);
void probe_text_write_added(const GPtrArray *definitions, const GArray *descriptions, bool is_dry,
                            GString *out);
void probe_text_write_definitions(const GPtrArray *definitions, GString *out);

/* Each takes a result of probe_query.h. */
void probe_text_write_functions(const GPtrArray *names, GString *out);
void probe_text_write_lines(const GArray *excerpts, GString *out);
void probe_text_write_variables(const char *spec, const GArray *sites, GString *out);
