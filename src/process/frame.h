/* A position in the code, as integers that are the same in every process that maps the binary. */
#pragma once

#include "perfdata/abi.h"
#include "symbols/catalog.h"
#include "symbols/jit/jit_offset.h"

typedef enum {
    FRAME_EXACT,   /* the instruction that was about to run */
    FRAME_RETURN,  /* a return address from the kernel's chain */
    FRAME_UNWOUND, /* a return address that perch unwound; shown less one, as in perf */
} FrameKind;

/* Has no padding, so that stacks can be hashed and compared as bytes. */
typedef struct {
    u64 offset; /* see BinaryKind */
    u32 binary; /* its index in the catalog */
    u16 kind;
    u16 cpu_mode; /* PERF_RECORD_MISC_KERNEL and so on */
} Frame;

static inline bool frame_equal(Frame a, Frame b)
{
    return a.offset == b.offset && a.binary == b.binary && a.kind == b.kind &&
           a.cpu_mode == b.cpu_mode;
}

/* Stands for callers that are missing from the middle of a stack. */
static inline Frame frame_of_gap(u16 cpu_mode)
{
    return (Frame){.cpu_mode = cpu_mode};
}

/* The root of a stack that is known to be truncated. */
static inline Frame frame_of_cut(void)
{
    return (Frame){.binary = CUT_MARK, .kind = FRAME_EXACT, .cpu_mode = PERF_RECORD_MISC_USER};
}

static inline bool frame_is_gap(Frame frame)
{
    return !frame.binary && !frame.offset;
}

/* A return address may belong to the next line or function, so use the byte before it. */
static inline u64 frame_code_offset(Frame frame)
{
    return frame.offset - (frame.kind != FRAME_EXACT);
}

static inline u64 frame_shown_offset(Frame frame)
{
    return (frame.binary ? jit_offset_address(frame.offset) : frame.offset) -
           (frame.kind == FRAME_UNWOUND);
}

/* 1 if the frame is in Thumb code; else 0. A call may be its function's last instruction. */
static inline u64 frame_thumb_bit(Frame frame, const Binary *binary)
{
    const u64 call_size = frame.offset % sizeof(u32) ?: sizeof(u32);
    return binary_thumb_bit(binary, frame.offset - (frame.kind == FRAME_EXACT ? 0 : call_size));
}
