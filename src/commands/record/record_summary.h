/* What `record` says when it ends: the losses, and what it wrote. */
#pragma once

#include "record/recorder.h"

void record_summary_print(const RecordOptions *record, const Recorder *recorder);
