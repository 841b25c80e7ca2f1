/* brstackinsn and its variants: the instructions that ran between a sample's branches. */
#pragma once

#include "commands/script/text/instruction_text.h"
#include "engine/worker.h"

/* Writes the last `most_blocks` whole blocks, or with 0 all, and then the way to the sample. */
void block_text_write(InstructionTexts *texts, Worker *worker, ScriptParts shown, u64 most_blocks);
