/* How `script` writes what is synthesized from an instruction trace. */
#pragma once

#include "perfdata/auxtrace/synthesized.h"

/* What a branch goes to where the trace ends. */
#define UNTRACED_NAME "[not traced]"

/* "call", "tr end  syscall" and so on, padded. */
void ip_flags_text_write(u32 flags, GString *out);

/* The raw data of a sample whose type is TYPE_SYNTHESIZED, padded. */
void synth_text_write(u64 kind, Cursor raw, GString *out);

/* The line for an AUXTRACE_ERROR record. */
void trace_error_text_write(const Record *record, GString *out);
