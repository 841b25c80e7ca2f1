/* --stitch-lbr: an LBR call stack has only the latest calls, but the thread's previous sample may
 * still have had the older ones. */
#pragma once

#include "engine/batch.h"

/* Fails, with the remedy, unless the recording has what stitching needs. */
bool lbr_stitch_check(const Header *header, GError **error);

typedef struct LbrStitcher LbrStitcher;

/* For a header that passes the check. */
LbrStitcher *lbr_stitcher_new(const Header *header);
void lbr_stitcher_free(LbrStitcher *stitcher);

/* Takes each sample, in time order. Returns the addresses of the calls that came before those in
 * the sample, innermost first and in this machine's byte order; or NULL. */
GBytes *lbr_stitcher_follow(LbrStitcher *stitcher, const Attr *attr, const Sample *sample);
/* For a thread that has exited or called execve. */
void lbr_stitcher_forget(LbrStitcher *stitcher, i32 tid);
