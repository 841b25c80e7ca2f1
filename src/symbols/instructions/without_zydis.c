/* For a build without Zydis, which some distributions lack: no instruction is known. */
#include "symbols/instructions/access_rule.h"
#include "symbols/instructions/operation.h"

InstructionReader *instruction_reader_new(void)
{
    return NULL;
}

void instruction_reader_free(G_GNUC_UNUSED InstructionReader *reader)
{
}

const char *instruction_reader_missing(G_GNUC_UNUSED const InstructionReader *reader)
{
    return "build perch with Zydis 4 or later";
}

InstructionStart instruction_start_at(G_GNUC_UNUSED InstructionReader *reader,
                                      G_GNUC_UNUSED const Binary *binary, G_GNUC_UNUSED u64 address)
{
    return START_UNKNOWN;
}

bool instruction_store_before_join(G_GNUC_UNUSED InstructionReader *reader,
                                   G_GNUC_UNUSED const Binary *binary, G_GNUC_UNUSED u64 address,
                                   G_GNUC_UNUSED StoreInstruction *store)
{
    return false;
}

void access_rule_derive(AccessRule *rule, G_GNUC_UNUSED InstructionReader *reader,
                        G_GNUC_UNUSED const Binary *binary, G_GNUC_UNUSED u64 offset,
                        G_GNUC_UNUSED bool guesses)
{
    *rule = (AccessRule){.certainty = ADDRESS_WITHOUT_CODE};
}

bool operation_decode_x86(G_GNUC_UNUSED MachineOperation *operation,
                          G_GNUC_UNUSED const InstructionReader *reader, G_GNUC_UNUSED Bytes code)
{
    return false;
}
