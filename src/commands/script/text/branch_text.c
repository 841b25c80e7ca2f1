#include "commands/script/text/branch_text.h"

#include "base/text.h"
#include "ui/recording/sample_text.h"
#include "ui/recording/synthesized_text.h"

enum { CALLER_WIDTH = 50, CALL_WIDTH = 32, CALL_INDENT = 4, ADDRESS_WIDTH = 16 };

static bool shows_branch_names(ScriptParts shown)
{
    return shown & SHOW_BRSTACKSYM && !(shown & SHOW_BRSTACK);
}

static void write_branch_end(FrameTexts *texts, Worker *worker, u64 address, ScriptParts shown)
{
    Frame frame = stack_reader_frame_anywhere(&worker->stacks, address);
    const Binary *binary = catalog_binary(worker->session->catalog, frame.binary);
    if (shows_branch_names(shown)) {
        Bytes name = frame_texts_get(texts, frame, SHOW_SYM | SHOW_SYMOFF, FRAME_AS_NAME).text;
        text_bytes(&worker->out, name.data + 1, name.size - 1);
    } else {
        text_add(&worker->out, "0x");
        text_hex(&worker->out,
                 shown & SHOW_BRSTACK ? address : frame.offset - binary->identity.start, 0);
    }
    if (shown & SHOW_DSO)
        g_string_append_printf(&worker->out, "(%s)", binary->long_name);
}

void branch_stack_write(FrameTexts *texts, Worker *worker, ScriptParts shown)
{
    for (u32 i = 0; i < sample_branch_count(&worker->sample); i++) {
        Branch branch = sample_branch(&worker->sample, i);
        if (!i || !shows_branch_names(shown))
            text_char(&worker->out, ' ');
        write_branch_end(texts, worker, branch.from, shown);
        text_char(&worker->out, '/');
        write_branch_end(texts, worker, branch.to, shown);
        branch_flags_text_write(&branch, &worker->out);
        text_char(&worker->out, ' ');
    }
}

void call_indent_write(FrameTexts *texts, Worker *worker, ScriptParts shown, FlowDetail detail)
{
    GString *out = &worker->out;
    const Frame own = worker_sample_frame(worker);
    const bool has_addresses = shown & (SHOW_IP | SHOW_ADDR);
    if (shown & SHOW_DSO && !has_addresses) {
        text_char(out, '(');
        text_padded(out, catalog_binary(worker->session->catalog, own.binary)->long_name,
                    -CALLER_WIDTH);
        text_add(out, ")\t");
    }
    const size_t start = out->len;
    const bool enters = !(detail.flags & IP_RETURN);
    if (detail.flags & (IP_CALL | IP_RETURN | IP_TRACE_BEGIN | IP_TRACE_END)) {
        const u64 address = enters ? worker->sample.address : worker->sample.ip;
        const Frame frame = enters ? stack_reader_frame_anywhere(&worker->stacks, address) : own;
        const Symbol *function =
            location_function(frame_texts_get(texts, frame, 0, FRAME_AS_NAME).location);
        text_repeat(out, ' ', CALL_INDENT * ((i64)detail.depth + !enters));
        if (function || !address)
            text_add(out, function ? function->name : UNTRACED_NAME);
        else
            text_hex(out, address, ADDRESS_WIDTH);
    }
    if (has_addresses)
        text_repeat(out, ' ', CALL_WIDTH - (i64)(out->len - start) % CALL_WIDTH);
}
