/* Contended cache lines, as text, and as lines for the browser. */
#pragma once

#include "profile/false_sharing/false_sharing.h"

typedef struct {
    bool shows_whole_symbols, shows_source, full_source_path;
    bool only_totals;
} SharingLayout;

void sharing_text_write(const Sharing *sharing, const SharingLayout *layout, GString *out);

/* Each is a line of headings, and then one for each cache line, or side; or nothing. */
GPtrArray *sharing_line_rows(const Sharing *sharing);
GPtrArray *sharing_side_rows(const Sharing *sharing, const SharedLine *line,
                             const SharingLayout *layout);

/* Each is a sentence: how much contention there is; what it is on one line, and what to do. */
void sharing_write_summary(const Sharing *sharing, GString *out);
void sharing_write_verdict(const Sharing *sharing, const SharedLine *line, GString *out);

/* "read", "write", "read, write" or "locked". */
const char *sharing_access_name(const Traffic *traffic);
