/* The text of one sample, which goes to its worker's output. */
#pragma once

#include "commands/script/text/instruction_text.h"
#include "commands/script/text/line_history.h"
#include "commands/script/text/line_start.h"
#include "fields/filter.h"
#include "ui/recording/frame_text.h"

/* Each worker has one. */
typedef struct {
    const ScriptLayout *layout;
    const Filter *last_frames; /* NULL if stacks are shown whole */
    LineHistory *history;      /* NULL unless a field needs it */
    FrameTexts *frame_texts;
    InstructionTexts *instruction_texts;
    Frame *frames;
    LineStarts starts;
} LineWriter;

void sample_lines_write(LineWriter *writer, Worker *worker, const EventLayout *layout);
/* For a record that holds the user's part of earlier samples' chains. */
void deferred_chain_write(LineWriter *writer, Worker *worker, const EventLayout *layout);
