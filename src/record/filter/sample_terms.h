/* What a sample filter can compare, by perf's names. */
#pragma once

#include "base/error.h"
#include "perfdata/sample.h"

typedef struct SampleTerm SampleTerm;

/* Fails unless the samples of `attr` have it. */
const SampleTerm *sample_term_find(const char *name, const Attr *attr, GError **error);
/* A number, one of the term's own words, or for `cgroup` a path. */
bool sample_term_parse_value(const SampleTerm *term, const char *text, u64 *value, GError **error);
u64 sample_term_read(const SampleTerm *term, const Sample *sample);
