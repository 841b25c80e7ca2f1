/* The counts that the kernel reports as each thread exits, in READ records: report --threads. */
#pragma once

#include "engine/driver.h"
#include "fields/filter.h"
#include "ui/table/table_output.h"

typedef struct {
    const Filter *filter;
    InternTable *threads; /* from a ThreadId to its ThreadCount */
    Visitor visitor;
} ThreadCounts;

/* Returns the visitor that fills it in. The filter must be ready by the first visit. */
const Visitor *thread_counts_init(ThreadCounts *counts, const Filter *filter);
void thread_counts_clear(ThreadCounts *counts);

/* After the pass: fails if the recording has no such records. */
bool thread_counts_check(const Session *session, GError **error);

/* Text has a column for each event, unless `is_raw`. Otherwise there is a row for each. */
void thread_counts_write(const ThreadCounts *counts, const Header *header, bool is_raw,
                         TableOutput *output);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThreadCounts, thread_counts_clear)
