/*
 * C code may use the frame pointer's register for something else. The kernel's chain then never
 * reaches the goroutine that called it. That goroutine's stack stands still during the call, so the
 * recorder reads it from the process, and uses it for the samples that are provably of the same
 * call.
 */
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

/* The return addresses that the frame pointer led to at that time; none if that is not certain.
 * They last until the next question. */
Words cgo_calls_chain(CgoCalls *calls, const CgoSample *sample);
