/* What is said in words about contended cache lines, around their tables. */
#pragma once

#include "profile/false_sharing/false_sharing.h"

typedef enum { NODES_ALONE, NODES_WITH_SHARES, NODES_WITH_CPUS, NODE_DETAILS } NodeDetail;

typedef struct {
    NodeDetail nodes;
    struct SideGraphs *graphs; /* NULL: none */
    bool shows_whole_symbols, shows_source, full_source_path;
    bool only_totals;
} SharingLayout;

typedef struct {
    const char *value; /* in CSV and JSON */
    const char *name, *meaning;
} SharingWords;

/* By a line's `kind`. */
extern const SharingWords sharing_words[];

/* The comment lines that count loads, stores and snoops. */
void sharing_write_totals(const Sharing *sharing, GString *out);
/* A sentence on how much contention there is. */
void sharing_write_summary(const Sharing *sharing, GString *out);
/* A sentence on what kind of sharing one line has, and what to do about it. */
void sharing_write_verdict(const Sharing *sharing, const SharedLine *line, GString *out);
