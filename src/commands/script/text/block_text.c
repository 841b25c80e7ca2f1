#include "commands/script/text/block_text.h"

#include "base/text.h"
#include "commands/script/sample_facts.h"

/* Code runs this far without a branch only where the branches between were filtered out. */
enum { LONGEST_BLOCK = 16 << 10, BRANCH_WIDTH = 30 };

typedef struct {
    InstructionTexts *texts;
    Worker *worker;
    ScriptParts shown;
    const Symbol *function; /* of the last label */
    u64 cycles;             /* of the branches so far */
} BlockWriter;

typedef struct {
    u64 address;
    Frame frame;
    const Binary *binary;
    Bytes bytes; /* none if the code is not known */
} BlockInstruction;

static BlockInstruction instruction_at(Worker *worker, u64 address)
{
    const Frame frame = stack_reader_frame_anywhere(&worker->stacks, address);
    const Binary *binary = catalog_binary(worker->session->catalog, frame.binary);
    return (BlockInstruction){.address = address,
                              .frame = frame,
                              .binary = binary,
                              .bytes = instruction_bytes(binary, frame.offset, 0)};
}

static void write_label(BlockWriter *writer, const BlockInstruction *instruction)
{
    const Location *location = binary_locate(instruction->binary, instruction->frame.offset);
    const Symbol *function = location_function(location);
    GString *out = &writer->worker->out;
    if (function && function != writer->function) {
        g_string_append_printf(out, "\t%s", function->name);
        if (location->address != function->start)
            g_string_append_printf(out, "+%" PRIu64, location->address - function->start);
        text_add(out, ":\n");
    }
    writer->function = function;
}

static void write_instruction(BlockWriter *writer, const BlockInstruction *instruction, int width)
{
    GString *out = &writer->worker->out;
    const Bytes bytes = instruction->bytes;
    write_label(writer, instruction);
    g_string_append_printf(out, "\t%016" PRIx64 "\t", instruction->address);
    const size_t start = out->len;
    if (!bytes.size)
        text_add(out, "[unknown]");
    else if (writer->shown & SHOW_BRSTACKDISASM)
        text_add(out, instruction_disassembly(writer->texts, instruction->binary,
                                              instruction->frame.offset, (u32)bytes.size));
    else
        for (size_t i = 0; i < bytes.size; i++)
            g_string_append_printf(out, i ? "%02x " : "insn: %02x ", bytes.data[i]);
    text_align(out, start, -width);
    if (writer->shown & SHOW_BRSTACKINSNLEN)
        g_string_append_printf(out, "\tilen: %zu", bytes.size);
}

/* `count` is of the block's instructions; 0 if that is not known. */
static void write_branch(BlockWriter *writer, const Branch *branch, u32 count)
{
    GString *out = &writer->worker->out;
    const BlockInstruction instruction = instruction_at(writer->worker, branch->from);
    write_instruction(writer, &instruction, BRANCH_WIDTH);
    g_string_append_printf(out, "\t#%s%s%s%s", branch->predicted ? " PRED" : "",
                           branch->mispredicted ? " MISPRED" : "",
                           branch->in_transaction ? " INTX" : "", branch->aborted ? " ABORT" : "");
    writer->cycles += branch->cycles;
    if (branch->cycles)
        g_string_append_printf(out, " %u cycles [%" PRIu64 "]", branch->cycles, writer->cycles);
    if (branch->cycles && count) {
        text_decimal(g_string_append_c(out, ' '), (double)count / branch->cycles, 2);
        text_add(out, " IPC");
    }
    text_char(out, '\n');
}

/* Writes the instructions before `end`, and returns their number. If they do not lead there, it
 * writes only why, and returns -1. */
static i32 write_block(BlockWriter *writer, u64 start, u64 end)
{
    GString *out = &writer->worker->out;
    const size_t before = out->len;
    const Symbol *label = writer->function;
    const char *problem = end - start > LONGEST_BLOCK ? "branches are missing" : NULL;
    i32 count = 0;
    for (u64 address = start; !problem && address != end; count++) {
        const BlockInstruction instruction = instruction_at(writer->worker, address);
        write_instruction(writer, &instruction, 0);
        text_char(out, '\n');
        address += instruction.bytes.size;
        problem = !instruction.bytes.size ? "the code is not known"
                  : address > end         ? "the code does not match the branches"
                                          : NULL;
    }
    if (!problem)
        return count;
    writer->function = label;
    g_string_append_printf(g_string_truncate(out, before),
                           "\t... from %" PRIx64 " to %" PRIx64 ", %s\n", start, end, problem);
    return -1;
}

void block_text_write(InstructionTexts *texts, Worker *worker, ScriptParts shown, u64 most_blocks)
{
    const Sample *sample = &worker->sample;
    u32 left = sample_branch_count(sample);
    if (most_blocks && most_blocks < left)
        left = (u32)most_blocks + 1;
    if (!left)
        return;
    BlockWriter writer = {.texts = texts, .worker = worker, .shown = shown};
    text_char(&worker->out, '\n');
    Branch branch = sample_branch(sample, --left);
    write_branch(&writer, &branch, 0);
    while (left--) {
        const u64 start = branch.to;
        branch = sample_branch(sample, left);
        write_branch(&writer, &branch, (u32)(write_block(&writer, start, branch.from) + 1));
    }
    /* A precise sample may be of the last branch itself. */
    if (sample->ip == branch.from || write_block(&writer, branch.to, sample->ip) < 0)
        return;
    const BlockInstruction sampled = instruction_at(worker, sample->ip);
    write_instruction(&writer, &sampled, 0);
    text_char(&worker->out, '\n');
}
