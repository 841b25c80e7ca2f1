/* The fields of `script` that are about branches. Each is of the worker's sample, and goes to its
 * output. */
#pragma once

#include "engine/worker.h"
#include "perfdata/auxtrace/synthesized.h"
#include "ui/recording/frame_text.h"

/* brstack, brstacksym or brstackoff. */
void branch_stack_write(FrameTexts *texts, Worker *worker, ScriptParts shown);

/* callindent: the function that a call enters, or that a return leaves, indented by its depth. */
void call_indent_write(FrameTexts *texts, Worker *worker, ScriptParts shown, FlowDetail detail);
