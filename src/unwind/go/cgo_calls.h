/* Finds the Go callers of C code. C may use the frame pointer's register for something else, and
 * then the kernel's chain never reaches the goroutine. The goroutine's stack does not change during
 * the call, so the recorder reads it from the process, and uses it for samples that are provably
 * from the same call. */
#pragma once

#include "base/cursor.h"

typedef struct CgoCalls CgoCalls;

CgoCalls *cgo_calls_new(void);
void cgo_calls_free(CgoCalls *calls);

typedef struct {
    i32 tid;
    u64 time; /* on the monotonic clock */
    u64 g;    /* the address of the goroutine's structure in the runtime */
    u64 fp;   /* as it was when Go called C */
} CgoSample;

/* The return addresses that the frame pointer led to at the sample's time; none if that is not
 * certain. They are valid until the next call. */
Words cgo_calls_chain(CgoCalls *calls, const CgoSample *sample);
