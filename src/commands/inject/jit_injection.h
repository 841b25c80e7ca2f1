/* Adds mmap records that map JIT code from ELF files, each just before the first sample that needs
 * it. */
#pragma once

#include "base/file/output_file.h"
#include "engine/worker.h"

typedef struct JitInjection JitInjection;

/* The files are made in `folder`, one for each dump that is hit. */
JitInjection *jit_injection_new(const char *folder, OutputFlags flags);
void jit_injection_free(JitInjection *injection);

/* Call this for each record but samples, in order. False for a record that the ELF files
 * replace. */
bool jit_injection_filter(JitInjection *injection, const Worker *worker);

/* Appends the mmap records that the current sample needs. `places` must have its addresses. */
bool jit_injection_map_sample(JitInjection *injection, const Worker *worker, const Stack *places,
                              GByteArray *out, GError **error);

/* The BuildIdRecords of the files made so far. */
const GArray *jit_injection_files(const JitInjection *injection);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(JitInjection, jit_injection_free)
