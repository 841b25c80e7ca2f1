/* What `probe` prints. */
#pragma once

#include "probe/matching.h"
#include "ui/table/table_output.h"

/* These two take ProbeDescriptions. */
void probe_text_write_list(const GArray *descriptions, TableOutput *output);
void probe_text_write_added(const GArray *descriptions, bool is_dry, GString *out);

void probe_text_write_definitions(const GArray *definitions, GString *out);
void probe_text_write_line(const char *untrusted, GString *out);

/* The point's lines of the range, with numbers on those that can be probed. */
bool probe_text_write_source(const SourceRange *range, const ProbePoint *point,
                             const char *source_root, GString *out, GError **error);

/* The Variables at an address. `function` may be NULL. */
void probe_text_write_variables(const FunctionCopy *function, u64 address, const GArray *variables,
                                GString *out);
