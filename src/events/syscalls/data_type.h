/* The layouts of what system calls' arguments point at, on each machine. */
#pragma once

#include "events/syscalls/syscall_values.h"

typedef enum {
    DATA_STRUCTURE,
    DATA_POINTER,
    DATA_SIGNED,
    DATA_UNSIGNED,
    DATA_NANOSECONDS,
    DATA_HEX,
    DATA_CONSTANTS,
    DATA_FILE_MODE,
    DATA_LIMIT,
    DATA_HANDLER,
    DATA_WAIT_STATUS,
    DATA_SIGNAL_SET,
    DATA_NAME,
    /* The size of the rest is their pointer's count. */
    DATA_BYTES,
    DATA_STRING,
    DATA_SOCKET_ADDRESS,
    DATA_SOCKET_OPTION,
    DATA_FD_SET,
} DataKind;

/* Who writes what a pointer leads to. In a signature, these are the characters "<>+!=". */
typedef enum {
    READ_BY_KERNEL,
    FILLED_ON_SUCCESS,
    FILLED_IF_POSITIVE,
    FILLED_IF_INTERRUPTED,
    READ_AND_FILLED,
} Direction;

typedef struct DataType DataType;

typedef struct {
    const DataType *target; /* NULL if it is unknown */
    Direction direction;    /* only of an argument; a member follows its structure */
    enum {
        NOT_ARRAY,
        COUNT_FIXED,
        COUNT_IN_SIBLING,
        COUNT_BEHIND_SIBLING,
        COUNT_IN_RESULT
    } counted;
    u32 count; /* or the index of that other argument or member */
} Pointer;

typedef struct {
    const char *name;
    u32 offset;
    const DataType *type;
    Pointer pointer;
    bool is_result; /* it means nothing until the kernel has filled it in */
} DataMember;

struct DataType {
    DataKind kind;
    u32 size;
    const ConstantSet *constants;
    const DataMember *members;
    u32 member_count;
    bool omits_members, has_results, has_pointers;
};

typedef struct {
    const char *machine; /* as libseccomp names it */
    SyscallAbi abi;
    u32 word_size;
    bool is_64_bit_variant; /* a 32-bit machine's call such as stat64 or ppoll_time64 */
    Arena *arena;
} DataModel;

/* Parses "<pollfd[nfds]". `siblings` are the words "NAME[:TYPE]" that a count may name. */
Pointer pointer_parse(const char *text, char *const *siblings, const DataModel *model);
bool text_is_pointer(const char *text);

static inline bool pointer_is_read(const Pointer *pointer)
{
    return pointer->direction == READ_BY_KERNEL || pointer->direction == READ_AND_FILLED;
}
