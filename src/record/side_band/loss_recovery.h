/*
 * After side records were lost, what is known of any process may be out of date. So the recording
 * says from when to when, and then describes every process again.
 */
#pragma once

#include "perfdata/header.h"
#include "record/side_band/target_processes.h"

typedef struct LossRecovery LossRecovery;

/* `first` gives the layout of side records. */
LossRecovery *loss_recovery_new(const Header *header, const Event *first, TargetProcesses *targets);
void loss_recovery_free(LossRecovery *recovery);

/* Takes the records from a side ring that was full. */
void loss_recovery_handle_full_ring(LossRecovery *recovery, Bytes records);

/* If there has been one since the last time, appends the record of a gap that ends now, and the
 * descriptions. Reading /proc takes a while, so `drain` is called between processes. */
typedef void SideBandDrainer(void *context, GByteArray *out);
void loss_recovery_close_gap(LossRecovery *recovery, SideBandDrainer *drain, void *context,
                             GByteArray *out);

/* A process that was born in a gap and has lost its parent shows only by its samples. The first
 * looks for such, and the second, once the side rings are drained, describes them. */
void loss_recovery_find_unknown(LossRecovery *recovery, Bytes records);
void loss_recovery_synthesize_unknown(LossRecovery *recovery, GByteArray *out);
