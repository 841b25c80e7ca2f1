/* What an instruction does with addresses, in the same terms for every processor: the memory that
 * it touches, and the arithmetic that may go into a pointer. */
#pragma once

#include "symbols/instructions/effect.h"
#include "symbols/instructions/instruction_reader.h"

/* Registers have DWARF's numbers. The last carries a value from one step to the next. */
enum { SCRATCH_REGISTER = 32, OPERATION_REGISTERS };

/* base + index * scale + constant. Either register may be NO_REGISTER. */
typedef struct {
    u8 base, index;
    bool is_address; /* the constant is an address in the binary, wherever that is loaded */
    i32 scale;
    u64 constant;
} Sum;

typedef enum {
    STEP_SET,      /* operand = sum */
    STEP_SET_WORD, /* the same, in 32 bits */
    STEP_LOAD,     /* operand = the 64 bits that are `sum.constant` bytes into the access */
    STEP_STORE,    /* the reverse */
    STEP_CHOOSE,   /* operand = either `sum.base` or `sum.index` */
    STEP_MASK,     /* operand = `sum.base` & `sum.constant` */
    STEP_MULTIPLY, /* operand = `sum.base` * `sum.index` */
} OperationStepKind;

typedef struct {
    u8 kind; /* a OperationStepKind */
    u8 operand;
    Sum sum;
} OperationStep;

typedef enum {
    MEMORY_NONE,
    MEMORY_DATA,
    MEMORY_PUSH_OR_POP,
    MEMORY_CANARY,
    MEMORY_THREAD_LOCAL,
    MEMORY_COMPUTED, /* at an address that is no Sum */
} MemoryKind;

typedef struct {
    u8 kind; /* a MemoryKind */
    bool writes;
    bool is_wide; /* it is for several values at once: a vector, a pair or a string */
    u16 size;
    Sum address; /* from the registers before the first step */
} MemoryOperand;

typedef struct {
    u64 address;
    u64 target; /* of a direct call or jump */
    const char *mnemonic;
    u8 size;
    u8 control; /* as an Effect's */
    u8 callee;  /* the register that an indirect call goes through, after the steps */
    bool is_padding;
    bool is_repeated; /* an interrupt stops it midway */
    u8 step_count;
    OperationStep steps[3];
    u64 written; /* a bit for each register that is changed in any other way, before the steps */
    MemoryOperand memory;
} MachineOperation;

/* Each decodes the start of `code` into an operation that has only its address. */
bool operation_decode_x86(MachineOperation *operation, const InstructionReader *reader, Bytes code);
bool operation_decode_arm64(MachineOperation *operation, Bytes code);

static inline Sum sum_of(u8 base, u64 constant)
{
    return (Sum){.base = base, .index = NO_REGISTER, .constant = constant};
}

static inline Sum sum_scaled(u8 base, u8 index, i32 scale)
{
    return (Sum){.base = base, .index = index, .scale = scale};
}

static inline Sum sum_at(u64 address)
{
    return (Sum){
        .base = NO_REGISTER, .index = NO_REGISTER, .is_address = true, .constant = address};
}

/* A result that goes to no general register is of no interest. */
static inline void operation_add(MachineOperation *operation, OperationStepKind kind, u8 operand,
                                 Sum sum)
{
    if (operand != NO_REGISTER)
        operation->steps[operation->step_count++] =
            (OperationStep){.kind = (u8)kind, .operand = operand, .sum = sum};
}

static inline bool operation_continues(const MachineOperation *operation)
{
    return effect_continues(&(Effect){.control = operation->control});
}
