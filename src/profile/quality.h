/* How much of a profile is unnamed or cut short, in which binaries, and why. */
#pragma once

#include "profile/collect/profile.h"

typedef struct {
    enum {
        PROBLEM_UNNAMED,
        PROBLEM_CUT,
        PROBLEM_GAP,
        PROBLEM_STACKLESS,
        PROBLEM_WAKEUP,
        PROBLEM_ADDRESSLESS
    } kind;
    CutReason cut;
    AddressCertainty certainty;
    const Binary *binary; /* of the samples or their last frames; NULL if not the cause */
    const Event *event;
    u64 samples, period;
    Wakeup wakeup;
    bool lacks_frame_pointers;
} QualityProblem;

/* `problems` holds QualityProblems. `has_names` says whether symbols were looked up. */
void quality_problems_add(InternTable *problems, const Profile *profile, const Tally *tally,
                          bool has_names);
/* Frees the table, and lists its QualityProblems, largest first. */
GArray *quality_problems_finish(InternTable *problems);

/* The cause, and in brackets what to do about it. */
char *quality_problem_reason(const QualityProblem *problem);
