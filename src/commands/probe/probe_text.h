/* What `probe` prints. */
#pragma once

#include "probe/matching.h"
#include "symbols/program/variables.h"
#include "ui/table/table_output.h"

/* These two take ProbeDescriptions. */
void probe_text_write_list(const GArray *descriptions, TableOutput *output);
void probe_text_write_added(const GArray *descriptions, bool is_dry, GString *out);

void probe_text_write_definitions(const GArray *definitions, GString *out);
void probe_text_write_bootconfig(const GArray *definitions, GString *out);
/* Takes CachedProbes, in the order of their builds. */
void probe_text_write_cached(const GArray *probes, GString *out);
void probe_text_write_line(const char *untrusted, GString *out);

/* The point's lines of the range, with numbers on those that can be probed. */
bool probe_text_write_source(const SourceRange *range, const ProbePoint *point, const char *path,
                             GString *out, GError **error);

/* For --vars: a site, and then each variable. `function` may be NULL, and `ranges` too. */
void probe_text_write_site(const FunctionCopy *function, u64 address, GString *out);
void probe_text_write_variable(Variable *variable, bool is_here, const FunctionCopy *function,
                               const GArray *ranges, GString *out);
