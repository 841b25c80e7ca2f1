/* Something that was mapped: a file, the kernel, JIT code or plain memory. There is one Binary
 * however many processes mapped it, and nothing is read until it is needed. Any thread may ask.
 * To name an address in it, see location.h. */
#pragma once

#include "base/ranges/file_range.h"
#include "symbols/binary_identity.h"
#include "symbols/symbol.h"

typedef struct Binary {
    BinaryIdentity identity;
    u32 index;
    const char *long_name, *short_name; /* safe to print */
    const NamingOptions *options;
    const struct Binary *dump;       /* of JIT code: the jitdump of the same process, or NULL */
    struct BinaryContents *contents; /* private to this folder */
} Binary;

Binary *binary_new(const BinaryIdentity *identity, u32 index, const NamingOptions *options);
void binary_free(Binary *binary);
/* Reuses the Binary for `identity`. Frees all that was read before, Locations too. */
void binary_renew(Binary *binary, const BinaryIdentity *identity);

static inline bool binary_is_file(const Binary *binary)
{
    return binary_kind_is_file(binary->identity.kind);
}

static inline bool binary_is_jit(const Binary *binary)
{
    return binary->identity.kind == BINARY_JIT || binary->identity.kind == BINARY_JIT_DUMP;
}

/* The ELF file that ran, which is looked for on first use; or NULL. binary_user_file leaves out
 * vmlinux and modules, whose offsets are not file offsets. */
const struct ElfFile *binary_file(const Binary *binary);
const struct ElfFile *binary_user_file(const Binary *binary);
/* The bytes of binary_user_file; none if there is no such file. */
Bytes binary_image(const Binary *binary);
/* The bounds of the function at a file offset, from Go's table or .eh_frame, and so without
 * reading any symbols. An empty range if neither covers the offset. */
FileRange binary_function_range(const Binary *binary, u64 offset);
/* 1 if the code at a file offset is Thumb; else 0. */
u64 binary_thumb_bit(const Binary *binary, u64 offset);
/* NULL unless Go linked the binary. */
const struct GoTable *binary_go_table(const Binary *binary);

/* Says that its files will not be read again soon. */
void binary_release_pages(const Binary *binary);

/* Why names are missing from the binary, if the user can do something about it; or NULL. */
const char *binary_warning(const Binary *binary);
/* Appends the CachedFiles that the binary's names have come from so far. */
void binary_list_used_files(const Binary *binary, GArray *files);
