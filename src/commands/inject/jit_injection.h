/* Records that map JIT code from ELF files, each made just before a sample needs it. */
#pragma once

#include "base/file/output_file.h"
#include "engine/worker.h"

typedef struct JitInjection JitInjection;

/* The files are made in `folder`, one for each dump that is hit. */
JitInjection *jit_injection_new(const char *folder, OutputFlags flags);
void jit_injection_free(JitInjection *injection);

/* Takes records in order. False for one that the files replace. */
bool jit_injection_filter(JitInjection *injection, const Worker *worker);

/* Appends what the sample in hand needs. Its places have their addresses. */
bool jit_injection_map_sample(JitInjection *injection, const Worker *worker, const Stack *places,
                              GByteArray *out, GError **error);

/* BuildIdRecords of the files so far. */
const GArray *jit_injection_files(const JitInjection *injection);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(JitInjection, jit_injection_free)
