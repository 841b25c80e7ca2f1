/* The arrows that lead from a function's jumps to their targets, in a gutter beside its code. */
#pragma once

#include "profile/annotation/annotation.h"

enum { MOST_TRACKS = 8 };

/* All the jumps to one instruction share an arrow. */
typedef struct {
    u32 first, last; /* instructions */
    u32 track;       /* from the code outwards; MOST_TRACKS if there is no room */
} Arrow;

typedef struct {
    const Annotation *annotation;
    Arrow *arrow_to;            /* by instruction; `last` is 0 where there is none */
    u8 (*strokes)[MOST_TRACKS]; /* by instruction */
    u32 tracks;
} JumpArrows;

void jump_arrows_init(JumpArrows *arrows, const Annotation *annotation);
void jump_arrows_clear(JumpArrows *arrows);

/* The gutter beside an instruction, or beside a line that comes before it. */
void jump_arrows_write(const JumpArrows *arrows, u32 instruction, bool is_before, GString *out);

/* One of "↑", "↓", "→" and "←", for a jump, a call and a return; or a space. */
const char *flow_mark(const Annotation *annotation, u32 index);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JumpArrows, jump_arrows_clear)
