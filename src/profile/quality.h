/* How much of a profile is unnamed or cut short, in which binaries, and why. */
#pragma once

#include "profile/collect/profile.h"

typedef struct {
    enum { FLAW_UNNAMED, FLAW_CUT, FLAW_GAP, FLAW_STACKLESS, FLAW_WAKEUP, FLAW_ADDRESSLESS } kind;
    Cut cut;
    Certainty certainty;
    const Binary
        *binary; /* that the samples, or their last frames, are in; NULL if that is not the cause */
    const Event *event;
    u64 samples, period;
    Wakeup wakeup;
    bool lacks_frame_pointers;
} Flaw;

InternTable *flaws_new(void);
/* `has_names` if they were looked for. */
void flaws_add(InternTable *flaws, const Profile *profile, const Tally *tally, bool has_names);
/* Frees the table, and lists its Flaws, largest first. */
GArray *flaws_finish(InternTable *flaws);

/* The cause, and in brackets what to do about it. */
char *flaw_reason(const Flaw *flaw);
